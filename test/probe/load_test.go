//go:build lab

package probe

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

const playwright = " -- node run/playwright.mjs"

// checked returns a user with a baseline of hosts, whose pure goes through the proxy or, without one, inline.
func checked(t *testing.T, n *lab.Internet, proxy, hosts string) user {
	u := user{lab.NewShell(t, n.Config("", proxy)), "pure "}
	if proxy == "" {
		u.pure = lab.Inline + u.pure
	}
	u.Env = append(u.Env, "PURE_PIEPA_ABSENT=no bench", lab.NodePath(t))
	u.Run(0, "printf '%s\\n' "+hosts+" | pure pvi --depth fetch --save base.ndjson")
	return u
}

// runs runs the plan, and wants the verdict and exactly these findings of the run, as ID/CAUSE.
func (u user) runs(t *testing.T, args, verdict string, findings ...string) *result.Result {
	t.Helper()
	exit := 5
	if verdict == record.TestValid {
		exit = 0
	}
	said := u.Run(exit, u.pure+"run run "+args).Stderr
	r := u.result(t, verdict, exit).Result
	var got []string
	for _, f := range r.Findings {
		if slices.Contains([]string{result.NoLoad, result.Overloaded, result.RunInvalid, result.RunUnproven}, f.ID) {
			got = append(got, strings.TrimSuffix(f.ID+"/"+f.Cause, "/"))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, findings) {
		t.Fatalf("%s: the findings are %v, want %v\n%s", args, got, findings, said)
	}
	if (r.Verdict == result.Pass) != (exit == 0) {
		t.Errorf("%s: exit %d with the verdict %s: %s", args, exit, r.Verdict, r.Headline)
	}
	lab.Says(t, said, regexp.QuoteMeta(r.Headline), "longest gap")
	return r
}

func TestNoLoad(t *testing.T) {
	n := lab.StartSealed(t)
	lab.StartSquid(t, n, "")
	u := checked(t, n, lab.SquidURL, "a.test b.test")
	u.plan("2s")
	u.runs(t, "-- true", record.TestUnproven, "no-load/ended-early")
	u.runs(t, k6+" --iterations 1", record.TestUnproven, "no-load/ended-early")
	lab.WriteFile(u.Dir, "idle.js", "import { sleep } from 'k6'; export default function () { sleep(2) }")
	u.runs(t, "-- k6 run --quiet --address= idle.js", record.TestUnproven, "no-load/no-requests")
	u.runs(t, "-- env NO_PROXY='*' k6 run --quiet --address= run/k6.js", record.TestUnproven, "no-load/no-proxy")
	u.runs(t, "-- sleep 2", record.TestValid, "no-load/no-summary")

	for _, engine := range []string{k6, playwright} {
		n.Origin.Reset()
		load := u.runs(t, engine, record.TestValid).Load
		pages := slices.DeleteFunc(n.Origin.Requests(), func(r lab.Request) bool {
			return !strings.HasSuffix(r.URL, ".test/")
		})
		if load.Requests != int64(len(pages)) || load.Requests != 8 || load.DurationMS.Median <= 0 {
			t.Errorf("%s: the origin served %d pages, and the load is %+v", engine, len(pages), load)
		}
		if requests, failed := overTime(load); engine == k6 && (requests != 8 || failed != 0 || len(load.Periods) > 2) {
			t.Errorf("the load over time is %+v", load.Periods)
		}
	}
}

func TestOverloaded(t *testing.T) {
	n := lab.StartSealed(t)
	lab.StartSquid(t, n, "")
	var refuses atomic.Bool
	n.Origin.Handle("b.test", func(w http.ResponseWriter, _ *http.Request) {
		if refuses.Load() {
			lab.Page(w, http.StatusServiceUnavailable, "Busy")
			return
		}
		lab.Page(w, http.StatusOK, "Welcome")
	})
	u := checked(t, n, lab.SquidURL, "a.test b.test")
	u.Env = append(u.Env, "PURE_PROBE_SAMPLES=1")
	// The delay lies before the handshake, where k6's own request duration does not see it.
	slowed := func(delay time.Duration) string {
		return "--proxy http://" + lab.StartRelay(t, "127.0.0.1:0", "127.0.0.1:3128", lab.Link{Once: delay})
	}
	slow := slowed(1300 * time.Millisecond)

	u.plan("2s")
	if load := u.runs(t, slow+k6, record.TestInvalid, "overloaded/slow").Load; load.DurationMS.Median < 1300 {
		t.Errorf("the load is %+v", load)
	}
	u.runs(t, slow+playwright, record.TestInvalid, "overloaded/slow")
	lab.WriteFile(u.Dir, "own.js", `import http from 'k6/http';
		export const options = { noConnectionReuse: true, scenarios: { own: {
			executor: 'constant-arrival-rate', rate: 4, duration: '2s', preAllocatedVUs: 2 } } };
		export default function () { http.get('https://a.test/') }`)
	const own = " -- k6 run --quiet --address= own.js"
	if load := u.runs(t, slow+own, record.TestInvalid, "overloaded/failed", "overloaded/slow").Load; load.Dropped == 0 {
		t.Errorf("the load is %+v", load)
	}
	u.runs(t, own, record.TestValid)

	refuses.Store(true)
	u.runs(t, k6, record.TestInvalid, "overloaded/failed")
	u.runs(t, playwright, record.TestInvalid, "overloaded/failed")

	refuses.Store(false)
	u.plan("2s --max-failed 0.7 --max-slowdown 5s")
	refuses.Store(true)
	load := u.runs(t, slow+k6, record.TestValid).Load
	if _, failed := overTime(load); load.Failed != 4 || failed != 4 {
		t.Errorf("the load is %+v", load)
	}
}

// overTime adds up a load's periods, which k6's own totals can then judge.
func overTime(load *result.Load) (requests, failed int64) {
	for _, p := range load.Periods {
		requests, failed = requests+p.Requests, failed+p.Failed
	}
	return requests, failed
}

func TestASiteThatIsSlowByItselfIsNoOverload(t *testing.T) {
	n := lab.StartSealed(t)
	lab.StartSquid(t, n, "")
	n.Origin.Handle("slow.test", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(1500 * time.Millisecond)
		lab.Page(w, http.StatusOK, "Welcome")
	})
	u := checked(t, n, lab.SquidURL, "slow.test")
	u.plan("3s")
	u.runs(t, k6, record.TestValid)
}

func TestDefaultSamplingSeesAFlipInTheMiddle(t *testing.T) {
	n := lab.StartSealed(t)
	const usual = "acl bank ssl::server_name .bank.test\nssl_bump splice bank\n"
	squid := lab.StartSquid(t, n, usual)
	u := checked(t, n, lab.SquidURL, "a.test b.test x.bank.test y.bank.test z.bank.test")
	u.plan("8s")
	// Hosts that are bypassed anyway show no flip, so they must not take the others' turns.
	if w := u.runs(t, k6, record.TestValid).Watch; w.Hosts != 5 || w.LongestGapSeconds < 1 || w.LongestGapSeconds > 3 {
		t.Errorf("the watch is %+v", w)
	}
	during := slices.DeleteFunc(u.result(t, record.TestValid, 0).Timeline, func(s record.Sample) bool {
		return s.Phase != record.PhaseDuring || s.Host != "a.test"
	})
	if len(during) > 4 {
		t.Errorf("a.test got %d handshakes in 8 s", len(during))
	}
	if w := u.runs(t, "--interval 60"+k6, record.TestValid).Watch; w.LongestGapSeconds < 6 {
		t.Errorf("with an interval of its own, the watch is %+v", w)
	}

	u.plan("60s")
	n.Origin.Reset()
	wait := u.start(t, u.pure+"run run"+k6)
	awaitLoad(t, n)
	time.Sleep(2 * time.Second)
	squid.SetPolicy("ssl_bump splice all")
	time.Sleep(4 * time.Second)
	squid.SetPolicy(usual)
	if code := wait(); code != 5 {
		t.Fatalf("exited %d", code)
	}
	res := u.result(t, record.TestInvalid, 5)
	lab.Says(t, res.Reason, "during the load, ..test should be active, and is bypass")
	if !slices.ContainsFunc(res.Result.Findings, func(f result.Finding) bool { return f.ID == result.RunInvalid }) {
		t.Errorf("the findings are %+v", res.Result.Findings)
	}
}

func TestTheLoadProvesItsOwnPath(t *testing.T) {
	n := lab.StartSealed(t)
	lab.StartSquid(t, n, "")
	u := checked(t, n, "", "a.test b.test")
	u.plan("2s")
	for _, engine := range []string{k6, playwright} {
		u.runs(t, "--interface lo"+engine, record.TestValid)
	}

	// Only pure's own group is sent through Squid.
	const around = " -- setpriv --regid 0 --clear-groups "
	u.runs(t, strings.Replace(k6, " -- ", around, 1), record.TestUnproven, "no-load/other-issuer")
	u.runs(t, strings.Replace(playwright, " -- ", around+"env SSL_CERT_FILE="+n.OriginCA+" ", 1),
		record.TestUnproven, "no-load/other-issuer")

	lab.Run(t, "ip", "link", "add", "fw0", "type", "veth", "peer", "name", "fw1")
	t.Cleanup(func() { lab.Run(t, "ip", "link", "delete", "fw0") })
	lab.Run(t, "ip", "addr", "add", "192.0.2.1/24", "dev", "fw0")
	lab.WriteFile(u.Dir, "hosts.txt", "a.test\n")
	for _, input := range []string{"run", "hosts.txt --mode lab"} {
		said := u.Run(3, u.pure+"run "+input+" --interface fw0 -- touch ran").Stderr
		lab.Says(t, said, "route gate: the route to ..test .* does not leave by fw0")
	}
	u.Run(1, "test -e ran")
}

func TestTheEngineLogsInToTheProxyWithoutTheSecretsVariable(t *testing.T) {
	n := lab.StartSealed(t)
	users := lab.WriteFile(lab.Dir(t), "users", "me:"+lab.Run(t, "openssl", "passwd", "-apr1", "p@ss:w0rd"))
	lab.StartSquid(t, n, "auth_param basic program /usr/lib/squid/basic_ncsa_auth "+users+
		"\nacl known proxy_auth REQUIRED\nhttp_access deny !known")
	u := checked(t, n, lab.SquidURL, "a.test")
	u.Env = append(u.Env, "PURE_DUT_PROXY_USER=me", "PURE_DUT_PROXY_PASSWORD_ENV=FW_PASSWORD", "FW_PASSWORD=p@ss:w0rd")
	u.plan("1s")
	// The guard leads the command's process group.
	lab.WriteFile(u.Dir, "load.sh", `cat /proc/$$/environ "/proc/$(cut -d' ' -f5 /proc/$$/stat)/environ" >seen
		exec k6 run --quiet --address= run/k6.js`)
	u.runs(t, "-- sh load.sh", record.TestValid)
	u.Run(0, "grep -qz ^RUN_GUARD_OF_PURE= seen && ! grep -qz ^FW_PASSWORD= seen")
}

// The stored plan itself is past the evidence gate's 24 hours, so its scripts go into a new one.
func TestTheScriptsOfFormat1AreJudged(t *testing.T) {
	old, err := filepath.Abs("../../testdata/format1/plan")
	if err != nil {
		t.Fatal(err)
	}
	n := lab.StartSealed(t)
	lab.StartSquid(t, n, "")
	u := checked(t, n, lab.SquidURL, "a.test b.test")
	u.Env = append(u.Env, "PURE_MODE=lab", "PURE_PROBE_SAMPLES=1", "OLD="+old)
	u.plan("2s")
	u.Run(0, `cp "$OLD/k6.js" "$OLD/playwright.mjs" run &&
		jq 'del(.thresholds, .load.visit_ms)' run/plan.json >plan.json && mv plan.json run`)
	if load := u.runs(t, k6, record.TestValid).Load; load.Requests != 8 {
		t.Errorf("the load is %+v", load)
	}
	u.runs(t, playwright, record.TestValid, "no-load/no-timing")
	slow := lab.StartRelay(t, "127.0.0.1:0", "127.0.0.1:3128", lab.Link{Once: 1300 * time.Millisecond})
	u.runs(t, "--proxy http://"+slow+k6, record.TestInvalid, "overloaded/failed", "overloaded/slow")
}
