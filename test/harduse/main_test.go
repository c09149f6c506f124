//go:build lab

// Package harduse runs every command of the real binary on a machine that fails it, in a sealed namespace.
package harduse

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// trait is something that a command needs or does.
type trait int

const (
	stores trait = 1 << iota // it writes to the store
	loads                    // it reads the store
	spools                   // it needs room in TMPDIR
	silent                   // it has nothing for standard output
	checks                   // it exits 1 if the store is not fit for use
	bare                     // it reads no config
	stage  = stores | loads | spools
)

// command is a use that works in the seeded folder.
type command struct {
	name   string
	args   string // IN stands for the input
	input  string
	file   string // the arguments that make it write out/file
	traits trait
}

var commands = []command{
	{"discover", "IN", "urls.txt", "--save out/file", stage},
	{"sanitize-har", "IN --out out/clean.har", "session.har", "--out out/file", stage},
	{"pvi", "IN", "urls.txt", "--save out/file", stage},
	{"pvp", "IN", "base.ndjson", "--save out/file", stage},
	{"probe-decrypt", "IN", "base.ndjson", "--save out/file", stage},
	{"plan", "IN --mode lab --out out/plan", "checked.ndjson", "--rate 3", stage},
	{"plan verify", "run", "", "", 0},
	{"plan export", `"$(cat plan.id)" --out out/export`, "", "--save out/file", stage},
	{"run", "IN -- sh -c 'echo load && sleep 1'", "run", "", stage},
	{"piepa apply", "IN --mode lab", "checked.ndjson", "--save out/file", stage},
	{"piepa restore", "", "", "", silent},
	{"piepa status", "", "", "--save out/file", 0},
	{"diff", "blocked.ndjson IN", "checked.ndjson", "--save out/file", stage},
	{"report", "IN --out out/file", "checked.ndjson", " ", silent | stage},
	{"exclusions", "IN", "broken.ndjson", "--save out/file", loads},
	{"catalog", "", "", "--save out/file", stage},
	{"snapshot list", "", "", "--save out/file", loads},
	{"snapshot cat", `"$(cat snapshot.id)"`, "", "--save out/file", loads},
	{"snapshot prune", "--older-than 90d", "", "", silent | stores | loads},
	{"audit list", "", "", "--save out/file", loads},
	{"audit verify", "", "", "", loads},
	{"doctor", "", "", "--save out/file", checks},
	{"init", "-", "", "", bare},
	{"init", "out/new.yaml", "", " ", bare | silent},
	{"version", "", "", "", bare},
}

func (c command) has(t trait) bool { return c.traits&t != 0 }

func (c command) line() string { return c.reading(c.input) }

func (c command) reading(input string) string {
	return "pure " + c.name + " " + strings.Replace(c.args, "IN", input, 1)
}

const har = `{"log":{"version":"1.2","creator":{"name":"x","version":"1"},` +
	`"entries":[{"startedDateTime":"2026-01-01T00:00:00Z",
"request":{"method":"GET","url":"https://a.test/","headers":[]},"response":{"status":200,"headers":[],` +
	`"content":{"mimeType":"text/html"}}}]}}`

// seed returns a folder with a store, a plan and the output of each stage.
func seed(t *testing.T) *lab.Shell {
	n := lab.Start(lab.Dir(t))
	t.Cleanup(n.Close)
	sh := lab.NewShell(t, n.Config(n.Egress.URL, n.DUT.URL)+"piepa: {absent: no bench}\n")
	lab.WriteFile(sh.Dir, "urls.txt", "a.test\nb.test\n")
	lab.WriteFile(sh.Dir, "session.har", har)
	sh.Run(0, `set -e
mkdir out tmp
echo old >out/file
pure discover urls.txt | pure pvi --save base.ndjson
pure pvp base.ndjson --save checked.ndjson
jq -c '.pvp += {outcome: "blocked", issue: true}' checked.ndjson >blocked.ndjson
jq -c '.pvp += {outcome: "tls-error", issue: true, exclude: .host}' checked.ndjson >broken.ndjson
pure plan checked.ndjson --mode lab --duration 1s --out run | jq -r .plan.id | sed 1q >plan.id
jq -r '.trail[-1].snapshot' base.ndjson | sed 1q >snapshot.id
pure audit list | jq -r .hash | tail -1 >head.id
pure snapshot list >snapshots.ndjson`)
	return sh
}

// desk is a copy of the seeded folder, for one case.
type desk struct {
	*lab.Shell
	t *testing.T
}

func newDesk(t *testing.T, from *lab.Shell) desk {
	d := desk{lab.NewShell(t, ""), t}
	d.Env = append(d.Env, "TMPDIR="+d.Dir+"/tmp")
	d.Run(0, "cp -a "+from.Dir+"/. .")
	return d
}

// everyCommand runs try for each command that it suits, and then looks for harm.
func everyCommand(t *testing.T, suits func(command) bool, try func(desk, command)) {
	t.Parallel()
	from := seed(t)
	for _, c := range commands {
		if suits(c) {
			t.Run(c.name, func(t *testing.T) {
				d := newDesk(t, from)
				try(d, c)
				d.unharmed()
			})
		}
	}
}

func all(command) bool     { return true }
func reads(c command) bool { return c.input != "" }

var stackTrace = regexp.MustCompile(`panic|goroutine \d|fatal error|runtime\.|\.go:\d`)

// ended wants an exit code. A failure names its command and one of words, in a few printable lines.
func (d desk) ended(c command, r lab.Result, code int, words ...string) {
	d.t.Helper()
	said := r.Stderr + r.Stdout
	switch {
	case r.Code != code, stackTrace.MatchString(r.Stderr):
	case code == 0:
		return
	case !strings.Contains(r.Stderr, "pure "+c.name+": "), len(r.Stderr) > 2000, strings.ContainsAny(r.Stderr, "\x00\x1b"):
	case r.Stdout != "" && !c.has(checks) && c.name != "run":
	case slices.ContainsFunc(words, func(w string) bool { return strings.Contains(said, w) }):
		return
	}
	d.t.Errorf("exit %d, want %d and one of %q\nstdout: %.200s\nstderr: %.700s", r.Code, code, words, r.Stdout, r.Stderr)
}

// failsIf runs the command, and wants exit 1 if it has the trait and exit 0 if not.
func (d desk) failsIf(t trait, c command, words ...string) {
	d.t.Helper()
	if !c.has(t) {
		d.ended(c, d.Try(c.line()), 0)
		return
	}
	d.refused(c, c.line(), words...)
}

const listOutput = "find out run -type f -exec sha256sum {} + | sort; ls -A out"

// refused wants exit 1, and the files that were there before and no others.
func (d desk) refused(c command, line string, words ...string) {
	d.t.Helper()
	before := d.Run(0, listOutput).Stdout
	d.ended(c, d.Try(line), 1, words...)
	if after := d.Run(0, listOutput).Stdout; after != before {
		d.t.Errorf("%s failed, and changed the files from\n%s\nto\n%s", line, before, after)
	}
}

// unharmed wants all that the seed stored, whole, and no temporary file.
func (d desk) unharmed() {
	d.t.Helper()
	const lost = `set -e
pure audit verify --head "$(cat head.id)" >/dev/null
pure snapshot list >now.ndjson
jq -r .id snapshots.ndjson | while read -r id; do grep -q "$id" now.ndjson || echo "lost $id"; done
find . -name '.?*' -o -path './tmp/*'`
	if r := d.Run(0, lost); r.Stdout != "" {
		d.t.Errorf("lost or left behind:\n%s", r.Stdout)
	}
}

// small moves a folder onto a small disk of its own.
func (d desk) small(dir string) {
	d.Run(0, "d="+dir+"; mv $d was && mkdir $d && mount -t tmpfs -o size=2m lab $d && cp -a was/. $d && rm -r was")
	d.t.Cleanup(func() { d.Run(0, "umount -l "+dir) })
}

// fill leaves no room on a folder's disk.
func (d desk) fill(dir string) { d.Run(1, "cat /dev/zero >"+dir+"/filler") }
