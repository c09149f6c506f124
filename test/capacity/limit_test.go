//go:build lab

package capacity

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/result"
)

func TestALimitIsFoundAndNeverOverstated(t *testing.T) {
	n, sh := start(t)
	relay := lab.StartLimitedRelay(t, target, lab.Limit{Rate: 30, CA: n.DUT.CA})
	res := measured(t, sh, 0, capacity+"--start-rate 26 --max-rate 52 --proxy "+relay.URL)
	// A busy machine can only lower the figure. At 39 the relay cannot end nine tenths in time.
	c := res.Capacity
	if l := c.Connections; l.Value <= 0 || l.Value >= 39 || l.EndedBy == result.EndedMaxRate || c.Undecrypted != 0 {
		t.Errorf("a limit of 30 came out as %+v, with %d undecrypted", l, c.Undecrypted)
	}
	if last := c.Steps[len(c.Steps)-1]; last.Path != result.PathDirect && !c.Connections.AtLeast {
		t.Errorf("there was no reference run: %+v", last)
	}
	lab.Says(t, sh.Run(0, "pure report last.json --format markdown").Stdout,
		`capacity \(connections, 1 kB\): .*connections a second`, "it held on each of", "RFC 9411-style")
}

func TestSplicingUnderLoadFails(t *testing.T) {
	n, sh := start(t)
	relay := lab.StartLimitedRelay(t, target, lab.Limit{
		Rate: 12, Excess: lab.ExcessIsSpliced, Burst: 300 * time.Millisecond, CA: n.DUT.CA,
	})
	res := measured(t, sh, 5, capacity+"--start-rate 28 --proxy "+relay.URL)
	seen := res.Capacity.Undecrypted
	if res.Verdict != result.Fail || res.Findings[0].ID != "undecrypted-under-load" || seen == 0 ||
		seen > relay.Spliced.Load() {
		t.Errorf("%s: %s It saw %d of %d", res.Verdict, res.Headline, seen, relay.Spliced.Load())
	}
}

func TestThroughputHasTenRequestsOnAConnectionOfEachArm(t *testing.T) {
	n, sh := start(t)
	relay, spliced := wide(t, n), lab.StartLimitedRelay(t, target, lab.Limit{Rate: 1e6})
	c := measured(t, sh, 0, capacity+"--test throughput --size 50KB --start-rate 4 --max-rate 4 --bypass-proxy "+
		spliced.URL+" --proxy "+relay.URL).Capacity
	var connections int64
	for _, s := range c.Steps {
		if mbps := s.Achieved * 10 * 50_000 * 8 / 1e6; s.Mbps < mbps*0.9 || s.Mbps > mbps*1.1 || s.Failed > 0 {
			t.Errorf("%+v", s)
		}
		if s.Path == result.PathFirewall {
			connections += s.Connections + 1 // one more comes before the load
		}
	}
	if got := relay.Connections.Load(); got < connections || got > 2*connections || c.Curves[0].Bypass.Value == 0 {
		t.Errorf("the relay had %d connections for %+v", got, c)
	}
}

func TestTheMixHasTheNamesAndKeysOfTheRecords(t *testing.T) {
	n, sh := start(t)
	var records strings.Builder
	for i := range 8 {
		fmt.Fprintf(&records, `{"url":"https://private%d.test/","hits":5,"pvi":{"verdict":"ok","status":200,"size":%d,`+
			`"hops":[{"host":"private%[1]d.test","tls":{"key_type":%[3]q}}]}}`+"\n", i, 4000*i, []string{"p384", "rsa2048"}[i%2])
	}
	lab.WriteFile(sh.Dir, "records.ndjson", records.String())
	relay := wide(t, n)
	res := measured(t, sh, 0, capacity+"records.ndjson --start-rate 16 --max-rate 16 --proxy "+relay.URL)
	var names []string
	for name := range relay.Names.Range {
		if strings.Contains(name.(string), "-s0n") {
			names = append(names, name.(string))
		}
	}
	lab.Says(t, strings.Join(names, " "), "load-p384-", "load-rsa2048-")
	if shape := res.Capacity.Shape; len(names) != 8 || shape.Names != 8 || shape.MeanBytes != 14_000 {
		t.Errorf("the mix %+v asked for %q", shape, names)
	}
}

func TestAPathThatDecryptsNothingIsNoPass(t *testing.T) {
	_, sh := start(t)
	r := sh.Run(5, "K6_VUS=1 K6_ITERATIONS=1 "+capacity+"--rfc9411 --size 1k --start-rate 3 --max-rate 3 --format text")
	t.Log(r.Stdout)
	lab.Says(t, r.Stdout, "UNPROVEN: Nothing decrypts", "decryption under load: not shown", `firewall +3 .* valid`)
}

func TestAnInterruptKeepsTheSteps(t *testing.T) {
	n, sh := start(t)
	cmd := sh.Command("exec " + capacity + "--start-rate 2 --max-rate 100 --format json --out part.json --proxy " +
		wide(t, n).URL)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	signalled := false
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), "a second: median") && !signalled {
			signalled = cmd.Process.Signal(os.Interrupt) == nil
		}
	}
	_ = cmd.Wait()
	res := measured(t, sh, 0, "cat part.json")
	if cmd.ProcessState.ExitCode() != 5 || !has(res, result.RunUnproven) || res.Capacity.Steps[0].Rate != 2 ||
		!res.Capacity.Connections.AtLeast {
		t.Errorf("%s: %+v", cmd.ProcessState, res)
	}
	lab.Says(t, sh.Run(0, "pure history -o table").Stdout, "capacity")
}

func TestNoLoadGoesToAServerThatIsNotOurs(t *testing.T) {
	n, sh := start(t)
	lab.WriteFile(sh.Dir, "k6", "#!/bin/sh\necho yes >"+sh.Dir+"/loaded\n")
	sh.Run(0, "chmod +x k6")
	const line = capacity + "--k6 ./k6 "
	other := lab.StartLimitedRelay(t, n.Origin.Addr, lab.Limit{Rate: 1e6})
	ours := wide(t, n).URL
	for command, want := range map[string]string{
		"pure capacity --k6 ./k6 --origin origin.test":       "--mode lab",
		line + "--proxy " + other.URL:                        "did not prove to be our origin",
		"PURE_ORIGIN_TOKEN=other " + line:                    "not made with our token",
		line + "--resolver proxy --proxy " + ours:            "known only to the proxy",
		line + "--bypass-proxy " + other.URL:                 "on the bypass path",
		line + "--proxy " + ours + " --bypass-proxy " + ours: "is decrypted",
	} {
		lab.Says(t, sh.Run(3, command).Stderr, want)
	}
	for _, flags := range []string{"--test all", "--size 0", "--size big", "--max-rate 0", "--key dsa"} {
		sh.Run(2, line+flags)
	}
	lab.Says(t, sh.Run(2, "echo https://a.test/ | "+line+"--test mix").Stderr, "pure pvi")

	// This address counts as public. Here it is on the loopback of a namespace with no route out.
	const public = "93.184.216.34"
	lab.Run(t, "ip", "address", "replace", public+"/32", "dev", "lo")
	open := lab.StartPureOrigin(t, n, public, "")
	lab.Says(t, sh.Run(3, line).Stderr, "public address "+public)
	open.Kill()
	lab.StartPureOrigin(t, n, public, "secret")
	lab.Says(t, sh.Run(3, line).Stderr, "401")
	if sh.Read("loaded") != "" {
		t.Error("k6 was started")
	}
	lab.Says(t, sh.Run(1, "PURE_ORIGIN_TOKEN=secret "+line).Stderr, "without its summary")
	res := measured(t, sh, 5, "PURE_ORIGIN_TOKEN=secret "+capacity+"--start-rate 2 --max-rate 2")
	if res.Capacity.Connections.Value == 0 {
		t.Errorf("with the token: %+v", res.Capacity)
	}
}
