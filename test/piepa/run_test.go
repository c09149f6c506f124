//go:build lab

package piepa

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pure.example/pure/internal/lab"
)

// load is a command with a child that ignores SIGTERM.
const load = `sh -c '(trap "" TERM; exec sleep 600) & echo $! $$ >pids.new; mv pids.new pids; wait'`

// running starts a run, and returns it with a function that tells whether its load lives.
func (b *bench) running(flags string) (*process, func() bool) {
	b.t.Helper()
	b.Run(0, "rm -f pids")
	p := b.start("pure run run " + flags + " -- " + load)
	b.await("the load", func() bool { return b.Read("pids") != "" || len(p.code) > 0 })
	pids := strings.Fields(b.Read("pids"))
	if len(pids) == 0 {
		b.t.Fatal(b.Read(p.log))
	}
	return p, func() bool {
		return slices.ContainsFunc(pids, func(pid string) bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err == nil && !strings.Contains(string(stat), ") Z ")
		})
	}
}

func runBench(t *testing.T) *bench {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp")
	b.times = "recheck: 500ms,"
	b.ready(3).plan()
	return b
}

func TestRunStopsWhenTheIsolationBreaks(t *testing.T) {
	b := runBench(t)
	for _, c := range []struct {
		says    string
		breakIt func()
	}{
		{"/shop: it is scaled to 2", func() { b.scale("deployments/shop", 2) }},
		// It is announced or, to a check that was under way, sent to a peer.
		{"gobgp-1/198.51.100.0/26: it is ", func() { b.gobgp.Do(gobgpRoute) }},
	} {
		p, alive := b.running("")
		b.isolated()
		c.breakIt()
		p.exits(5, "the isolation is broken", c.says)
		if alive() {
			t.Error("the load lives")
		}
		b.asBefore("after " + c.says)
	}
	b.Run(0, "test $(pure audit list | grep -c piepa-broken) = 2")

	// A break just before the end is not missed, and a failing command is restored after too.
	b.says(5,
		fmt.Sprintf("pure run run --recheck 1h -- env -i %s --target %s %s", lab.GoTool("gobgp"), b.gobgp.API, gobgpRoute),
		"it is announced")
	b.says(1, "pure run run -- false", "false failed")
	b.says(5, "pure run run --for 1s -- sleep 600", "expired")
	b.asBefore("after the short runs")

	// To another count it is somebody's own change, and exit 4 outranks exit 5.
	p, _ := b.running("")
	b.scale("deployments/shop", 1)
	p.exits(4, "the isolation is broken", "somebody else has scaled it to 1")
	b.scale("deployments/shop", 0)
	b.Run(0, restore)

	// A router that cannot be read proves nothing.
	p, alive := b.running("")
	b.gobgp.Close()
	p.exits(4, "cannot be proven")
	if alive() {
		t.Error("the load lives")
	}
}

func TestTheLoadNeverOutlivesItsGuard(t *testing.T) {
	b := runBench(t)
	signal := func(pid int, s syscall.Signal) {
		if err := syscall.Kill(pid, s); err != nil {
			t.Fatal(err)
		}
	}
	guard := func() int {
		pid, _ := strconv.Atoi(strings.Fields(b.Read("pids"))[1])
		group, err := syscall.Getpgid(pid)
		if err != nil {
			t.Fatal(err)
		}
		return group
	}
	for _, c := range []struct {
		name   string
		strike func(*process)
		code   int
	}{
		{"Ctrl-C", func(p *process) { signal(-p.pid, syscall.SIGINT) }, 1},
		{"Ctrl-Z", func(p *process) { signal(-p.pid, syscall.SIGTSTP) }, 1},
		{"suspended", func(p *process) { signal(p.pid, syscall.SIGSTOP) }, 5},
		{"killed", func(p *process) { signal(p.pid, syscall.SIGKILL) }, -1},
		{"the guard killed", func(*process) { signal(guard(), syscall.SIGKILL) }, 5},
		{"both killed", func(p *process) {
			signal(p.pid, syscall.SIGSTOP)
			signal(guard(), syscall.SIGKILL)
			signal(p.pid, syscall.SIGKILL)
		}, -1},
	} {
		p, alive := b.running("")
		c.strike(p)
		b.await("the load's end when "+c.name, func() bool { return !alive() })
		if c.name == "suspended" {
			signal(p.pid, syscall.SIGCONT)
		}
		p.exits(c.code)
		if c.name == "killed" { // another host knows by its silence
			b.Run(0, restore+" --state away")
			b.Run(0, restore+" --abandon isolation/"+b.journal().Get("id").Str)
		}
		if c.code < 0 {
			b.Run(0, restore)
		}
		b.asBefore(c.name)
	}
}

func TestRestoreUnderALiveRun(t *testing.T) {
	b := runBench(t)
	for _, from := range []string{"", " --state away"} {
		p, alive := b.running("--recheck 1h")
		id := b.journal().Get("id").Str
		b.says(3, restore+from, "`pure run`", "pure piepa restore "+id)
		if b.isolated(); !alive() {
			t.Fatal("the load has stopped")
		}
		b.Run(0, restore+from+" "+id)
		if alive() {
			t.Error("the load lives")
		}
		p.exits(5, "somebody has asked to restore")
		b.asBefore("after restore" + from)
	}

	// A run that wakes up after its isolation was restored leaves the next one alone.
	p, alive := b.running("")
	_ = syscall.Kill(p.pid, syscall.SIGSTOP)
	b.await("the load's end", func() bool { return !alive() })
	b.Run(0, restore+" --state away")
	b.Run(0, "pure piepa apply run --state away")
	_ = syscall.Kill(p.pid, syscall.SIGCONT)
	p.exits(5, "another one holds the bench")
	b.isolated()
	b.Run(0, "test -e run/armed.json && "+restore+" --state away")
	b.asBefore("at the end")
}

func TestK6RunsOnlyWhileArmed(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp")
	b.file("hosts.txt", "k6-a.test\nk6-b.test\n")
	b.ready(3).plan()
	n := internet()
	requests := func() int {
		return len(
			slices.DeleteFunc(n.Origin.Requests(), func(r lab.Request) bool { return !strings.HasPrefix(r.Host, "k6-") }),
		)
	}
	const k6 = "k6 run --quiet --address= run/k6.js"
	byHand := fmt.Sprintf("HTTPS_PROXY=%s SSL_CERT_FILE=%s %s", n.DUT.URL, n.DUTCA, k6)
	runs := func(line string, works bool) {
		t.Helper()
		before, r := requests(), b.Try(line)
		if sent := requests() - before; (r.Code == 0) != works || (sent > 0) != works ||
			!works && !strings.Contains(r.Stderr, "not armed") {
			t.Fatalf("%s\nexited %d after %d requests\n%s", line, r.Code, sent, r.Stderr)
		}
	}
	runs(byHand, false)
	b.Run(0, "pure piepa apply run")
	runs(byHand, true)
	b.Run(0, restore)
	runs(byHand, false)

	b.Run(0, "pure pvi --depth fetch hosts.txt | pure pvp --save checked.ndjson")
	const plan = "pure plan --duration 1s --rate 4 --site-rate 4 --out run"
	runs(plan+" checked.ndjson | NO_PROXY='*' pure run -- "+k6, true)
	runs(byHand, false)
	b.Run(0, "pure piepa apply checked.ndjson | "+plan)
	runs(byHand, true)
	b.Run(0, restore)
	runs(byHand, false)
	b.asBefore("at the end")
}
