//go:build lab

package probe

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

const k6 = " -- k6 run --quiet --address= run/k6.js"

func (u user) plan(duration string) {
	u.Run(0, u.pure+"pvp base.ndjson | pure plan --rate 4 --site-rate 4 --out run --duration "+duration)
}

// result returns the verdict's file, once the bench is back.
func (u user) result(t *testing.T, verdict string, exit int) (res record.TestResult) {
	t.Helper()
	text := u.Read("run/" + record.FileResult)
	if err := json.Unmarshal([]byte(text), &res); err != nil || res.Verdict != verdict || res.Exit != exit ||
		res.Plan == "" {
		t.Fatalf("want %s and exit %d: %v\n%s", verdict, exit, err, text)
	}
	u.Run(
		0,
		"! test -e run/armed.json && ! test -e state/pure/piepa.json && pure audit list | grep run-ended | tail -1 | "+
			"grep -q '\"verdict\":\""+verdict+"\".*timeline'",
	)
	return res
}

// start runs a line, and returns a function that waits for its exit code.
func (u user) start(t *testing.T, line string) func() int {
	cmd := u.Command(line + " >log 2>&1")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return func() int {
		_ = cmd.Wait()
		t.Log(u.Read("log"))
		return cmd.ProcessState.ExitCode()
	}
}

func awaitLoad(t *testing.T, n *lab.Internet) {
	lab.WaitFor(t, "k6", func() error {
		if len(n.Origin.Requests()) == 0 {
			return errors.New("no request yet")
		}
		return nil
	})
}

func TestRun(t *testing.T) {
	n := lab.StartSealed(t)
	const usual = "acl bank ssl::server_name bank.test\nssl_bump splice bank\n"
	squid := lab.StartSquid(t, n, usual)
	bothWays(t, n, func(t *testing.T, u user) {
		squid.SetPolicy(usual)
		u.Env = append(u.Env, "PURE_PIEPA_ABSENT=no bench")
		u.Run(0, "printf '%s\\n' a.test b.test bank.test | pure pvi --depth fetch --save base.ndjson")
		u.plan("2s")
		u.Run(0, u.pure+"run run --interval 500ms"+k6)
		res := u.result(t, record.TestValid, 0)
		var seen []string
		for _, s := range res.Timeline {
			seen = append(seen, s.Phase+" "+s.Host+" "+string(s.Mode))
		}
		for _, phase := range []string{record.PhaseBefore, record.PhaseDuring, record.PhaseAfter} {
			for _, host := range []string{" a.test active", " b.test active", " bank.test bypass"} {
				if !slices.Contains(seen, phase+host) {
					t.Errorf("no sample %s", phase+host)
				}
			}
		}
		if gjson.GetBytes(res.Engine, "metrics.http_reqs.count").Int() == 0 {
			t.Errorf("k6's summary: %s", res.Engine)
		}

		// One host flips under load. The first sample to follow is the last of the test.
		u.plan("5m")
		n.Origin.Reset()
		wait := u.start(t, u.pure+"run run --interval 1s"+k6)
		awaitLoad(t, n)
		squid.SetPolicy(usual + "acl b ssl::server_name b.test\nssl_bump splice b")
		flipped := time.Now()
		if code := wait(); code != 5 {
			t.Fatalf("exited %d", code)
		}
		res = u.result(t, record.TestInvalid, 5)
		lab.Says(t, res.Reason, "during the load, b.test should be active, and is bypass")
		late := slices.DeleteFunc(res.Timeline,
			func(s record.Sample) bool { return s.Host != "b.test" || s.At.Before(flipped) })
		if len(late) > 2 { // one may have been under way
			t.Errorf("after the flip: %+v", late)
		}
		if len(late) > 0 {
			t.Logf("caught %v after the flip", late[len(late)-1].At.Sub(flipped))
		}
		u.Run(0, "! grep -qsx k6 /proc/[0-9]*/comm")

		// Bypassing all along, since before the run and since before pvp.
		squid.SetPolicy("ssl_bump splice all")
		for _, reason := range []string{"before the load", "no host of the plan is active"} {
			n.Origin.Reset()
			u.Run(5, u.pure+"run run"+k6)
			if lab.Says(t, u.result(t, record.TestInvalid, 5).Reason, reason); len(n.Origin.Requests()) > 0 {
				t.Error("the load started")
			}
			u.plan("1s")
		}

		// A firewall that goes silent for a while leaves a gap, though it ends as it began.
		squid.SetPolicy(usual)
		u.plan("1s")
		wait = u.start(t, u.pure+"run run --interval 100ms -- sh -c 'touch began; until test -e end; do sleep .05; done'")
		lab.WaitFor(t, "the command", func() error { _, err := os.Stat(u.Dir + "/began"); return err })
		squid.SetPolicy("acl a ssl::server_name a.test\nssl_bump terminate a\n" + usual)
		asked := func() int { return strings.Count(strings.Join(n.Resolver.Asked(), " "), "a.test") }
		for before := asked(); asked() < before+30; { // each try looks the name up again
			time.Sleep(20 * time.Millisecond)
		}
		squid.SetPolicy(usual)
		lab.WriteFile(u.Dir, "end", "")
		if code := wait(); code != 5 {
			t.Fatalf("exited %d", code)
		}
		lab.Says(t, u.result(t, record.TestUnproven, 5).Reason, "during the load, . of 3 hosts completed no handshake")
	})
}
