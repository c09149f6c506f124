//go:build lab && !race

// These hold pure to caps on memory and time, which no build with the race detector meets.

package harduse

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func packed(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return b.String()
}

// cappedAt gives a command so many MiB. Past that, Go ends with a stack trace.
func cappedAt(mib int, line string) string {
	return fmt.Sprintf("(ulimit -d %d; exec timeout 30 %s)", mib<<10, line)
}

func capped(line string) string { return cappedAt(256, line) }

func TestPastTheLimits(t *testing.T) {
	// Members of a gzip file follow each other, so this is 64 GiB on one line.
	bomb := packed(packed(strings.Repeat(packed(strings.Repeat("a", 16<<20)), 16)))
	bomb = strings.Repeat(bomb, 256)
	nested := "a.test\n"
	for range 5 {
		nested = packed(nested)
	}
	everyCommand(t, reads, func(d desk, c command) {
		lab.WriteFile(d.Dir, "bomb.gz", bomb)
		lab.WriteFile(d.Dir, "nested.gz", nested)
		start := `{"url":"https://a.test/","x":`
		if c.name == "sanitize-har" {
			start = `{"log":{"entries":[{"x":`
		}
		lab.WriteFile(d.Dir, "deep.json", start+strings.Repeat("[", 500_000))
		endless := `tr '\0' a </dev/zero | `

		d.refused(c, endless+capped(c.reading("-")), "MiB", "KiB", "not valid JSON at byte 0")
		d.refused(c, capped(c.reading("./bomb.gz")), "MiB", "past a limit", "not valid JSON at byte 0")
		d.refused(c, capped(c.reading("./nested.gz")), "nested more than 4 deep")
		d.refused(c, capped(c.reading("./deep.json")), "10,000 deep", "no line is a known")
	})
}

// Blank lines are no error in themselves, so only the limit on unpacking ends this one.
func TestBombOfBlankLines(t *testing.T) {
	blank := packed(strings.Repeat(strings.Repeat(" ", 1023)+"\n", 16<<10))
	bomb := packed(packed(strings.Repeat(blank, 256)))
	// The other commands read as pvi does.
	everyCommand(t, func(c command) bool { return c.name == "discover" || c.name == "pvi" }, func(d desk, c command) {
		lab.WriteFile(d.Dir, "bomb.gz", packed("a.test\n"))
		d.Run(0, capped(c.reading("bomb.gz")))
		lab.WriteFile(d.Dir, "bomb.gz", bomb)
		d.refused(c, capped(c.reading("bomb.gz")), "past a limit")
	})
}

// Each starts as its format does, and then never ends.
func TestEndlessItems(t *testing.T) {
	t.Parallel()
	d := newDesk(t, seed(t))
	discover, sanitize := command{name: "discover", args: "IN"}, command{name: "sanitize-har", args: "IN"}
	const entry, letters = `{"log":{"entries":[{"x":`, `tr '\0' a </dev/zero`
	for _, e := range []struct {
		command
		start, rest, says string
		mib               int
	}{
		{discover, "1792411200.000 5 10.0.0.1 TCP_MISS/200 9 GET http://a.test/ - x\n", letters,
			"a line is past a limit of 64 MiB", 256},
		{discover, `[{"a":"`, letters, "a JSON record is past a limit of 4 MiB", 256},
		{discover, "client,url\n10.0.0.1,\"", "yes", "a row is past a limit of 1 MiB", 256},
		{discover, "#Fields: c-ip cs-host\n10.0.0.1 ", letters, "a row is past a limit of 1 MiB", 256},
		{discover, "src=10.0.0.1 act=deny url=a.test\n", `yes a=1 | tr '\n' ' '`, "a line is past a limit of 64 MiB", 256},
		{discover, `{"src":"10.0.0.1","url":"a.test"}` + "\n", `yes '{"event":' | tr -d '\n'`, "limit of 64 MiB", 256},
		{discover, "time,url\n", "yes 01/02/2026,a.test", "the day or the month first", 256},
		{discover, "a.test\nb.test\n", letters, "the limit of 1024 KiB", 256},
		{discover, `<nmaprun a="`, letters, "past a limit of 16 MiB", 256},
		{discover, "<nmaprun><host><ports>", "yes '<port/>'", "past a limit of 16 MiB", 1536},
		{discover, "<nmaprun>", "yes '<a>'", "nested more than 100 deep", 256},
		{discover, "1,a.test\n", "yes 2,b.test", "a top list is past a limit of 512 MiB", 1536},
		{discover, entry + `"`, letters, "an entry is past a limit of 256 MiB", 1536},
		{sanitize, entry + `"`, letters, "an entry is past a limit of 256 MiB", 1536},
		{sanitize, entry + `[`, "yes 1,", "an entry is past a limit of 256 MiB", 1536},
	} {
		lab.WriteFile(d.Dir, "start", e.start)
		d.refused(e.command, "{ cat start; "+e.rest+"; } | "+cappedAt(e.mib, e.reading("-")), e.says)
	}
	d.unharmed()
}
