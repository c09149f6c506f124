//go:build lab

package validate

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/result"
)

func tenSites() (urls []string) {
	for i := range 10 {
		urls = append(urls, fmt.Sprintf("s%d.test", i))
	}
	return urls
}

// judged runs pvp, saves out.ndjson, and wants the verdict and the ids that decide it from both
// pvp's summary and the report.
func judged(t *testing.T, sh *lab.Shell, pvp string, verdict result.Verdict, ids ...string) *result.Result {
	t.Helper()
	ran := sh.Try(pvp + " --save out.ndjson")
	exit := map[bool]int{false: 5}[verdict == result.Pass]
	var res result.Result
	if err := json.Unmarshal([]byte(sh.Run(exit, "pure report out.ndjson --format json --exit-code").Stdout),
		&res); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range res.Findings {
		if f.Severity.Decisive() {
			got = append(got, f.ID)
		}
	}
	slices.Sort(got)
	if res.Verdict != verdict || !slices.Equal(slices.Compact(got), ids) ||
		!strings.Contains(ran.Stderr, strings.ToUpper(string(verdict))+": "+res.Headline) {
		t.Fatalf("%s: %s %v, want %s %v\n%+v\n%s", pvp, res.Verdict, got, verdict, ids, res, ran.Stderr)
	}
	return &res
}

func withRules(sh *lab.Shell, n *lab.Internet, rules string) {
	lab.WriteFile(sh.Dir, "pure.yaml", n.Config("", "")+"expect: ["+rules+"]\n")
}

func TestAPortalIsNoAllClear(t *testing.T) {
	n := lab.StartSealed(t)
	sh := baseline(t, n, tenSites()...)
	sh.Run(0, "pure pvi urls.txt --depth tls --save tls.ndjson; pure pvi urls.txt --depth head --save head.ndjson")
	n.Origin.Handle("portal.test",
		func(w http.ResponseWriter, _ *http.Request) { lab.Page(w, http.StatusOK, "Guest access") })
	squid := lab.StartSquid(t, n, "")
	inputs := []string{"urls.txt --no-baseline", "tls.ndjson"}
	for _, in := range inputs {
		judged(t, sh, "pure pvp --proxy "+lab.SquidURL+" "+in, result.Pass)
	}
	for _, page := range []string{"https://portal.test/login?to=%H", "https://portal.test/terms", "https://10.1.2.3/"} {
		squid.SetPolicy(
			"acl open dstdomain -n s0.test portal.test\nacl guest all-of !open !CONNECT\n" +
				"http_access deny guest\ndeny_info 302:" + page + " guest",
		)
		bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
			for _, in := range inputs {
				// Squid marks its own redirects as denials, which fails the verdict.
				rebind(t, sh).Run(5, pure("pvp "+in)+" | pure report --format text --exit-code")
			}
		})
	}

	// A portal behind Squid's back, which nothing marks.
	squid.SetPolicy("")
	for _, portal := range []http.HandlerFunc{
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://portal.test/login?to="+r.Host, http.StatusFound)
		},
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://portal.test/terms", http.StatusFound)
		},
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://10.1.2.3/", http.StatusFound)
		},
		func(w http.ResponseWriter, _ *http.Request) { lab.Page(w, http.StatusOK, "Accept the terms") },
		func(w http.ResponseWriter, _ *http.Request) {
			lab.Page(w, http.StatusNetworkAuthenticationRequired, "")
		},
		func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte(`<!doctype html><title>Sign in</title><form><input type="password"></form>`))
		},
	} {
		for _, host := range tenSites()[1:] {
			n.Origin.Handle(host, portal)
		}
		for _, in := range inputs {
			res := judged(t, sh, "pure pvp --proxy "+lab.SquidURL+" "+in, result.Unproven, result.LowCoverage, result.Portal)
			if marked := strings.Count(sh.Read("out.ndjson"), `"id":"portal"`); marked != 9 ||
				res.Coverage.Untested["portal"] != 9 {
				t.Errorf("%d records are marked: %+v", marked, res.Coverage)
			}
		}
		sh.Run(5, "pure pvp head.ndjson --proxy "+lab.SquidURL+" | pure report --format text --exit-code")
	}
}

func TestDecryptingNothingFails(t *testing.T) {
	n := lab.StartSealed(t)
	sh := baseline(t, n, tenSites()...)
	squid := lab.StartSquid(t, n, "ssl_bump splice all")
	proxied := "pure pvp base.ndjson --proxy " + lab.SquidURL
	judged(t, sh, proxied, result.Fail, result.NothingDecrypted)
	judged(t, sh, lab.Inline+"pure pvp base.ndjson", result.Unproven, result.NoFirewall)
	withRules(sh, n, "{decrypt: bypass}")
	judged(t, sh, proxied, result.Pass)

	withRules(sh, n, "")
	squid.SetPolicy("acl bank ssl::server_name s1.test\nssl_bump splice bank")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		res := judged(t, rebind(t, sh), pure("pvp base.ndjson"), result.Pass)
		if res.Decryption != (result.Decryption{Active: 9, Bypass: 1}) || res.Subject.CA != "CN=Lab Inspection CA" {
			t.Errorf("%+v", res)
		}
	})
}

func TestTestingLittleIsUnproven(t *testing.T) {
	n := lab.StartSealed(t)
	for _, host := range tenSites()[1:] {
		n.Resolver.Set(host, "A 127.0.10.99")
	}
	sh := baseline(t, n, append(tenSites(), "s0.test/logout")...)
	lab.StartSquid(t, n, "")
	pvp := "pure pvp --proxy " + lab.SquidURL
	c := judged(t, sh, pvp+" base.ndjson", result.Unproven, result.LowCoverage).Coverage
	if c.Wanted != 10 || c.Tested != 1 || c.Share != 0.1 || c.Untested["unreachable"] != 9 || c.Withheld["unsafe"] != 1 {
		t.Errorf("%+v", c)
	}
	sh.Run(0, "pure report out.ndjson --min-coverage 0.1 --exit-code")
	judged(t, sh, "pure pvi urls.txt --drop-skipped | "+pvp, result.Unproven, result.LowCoverage)
	// The one site that works has nearly all the traffic.
	judged(t, sh, `sed 's/^s0.test$/{"url":"&","hits":900}/' urls.txt | pure pvi | `+pvp, result.Pass)
}

func TestARuleMustBeTested(t *testing.T) {
	n := lab.StartSealed(t)
	n.Resolver.Set("dead.test", "A 127.0.10.99")
	const skip = `{"url":"https://%s","skip":{"by":"discover","reason":"unsafe","detail":%q}}`
	sh := baseline(t, n, append(tenSites(), "dead.test",
		fmt.Sprintf(skip, "casino.test/play?table=1", "never allowed"), fmt.Sprintf(skip, "malware.test/", "threat"))...)
	squid := lab.StartSquid(t, n, "acl bad dstdomain -n casino.test\nhttp_access deny bad !CONNECT")
	pvp := "pure pvp base.ndjson --proxy " + lab.SquidURL
	for _, rule := range []string{"{host: s1.tset, outcome: ok}", "{category: helth, decrypt: bypass}",
		"{host: dead.test, outcome: blocked}"} {
		withRules(sh, n, rule)
		judged(t, sh, pvp, result.Unproven, result.RuleUntested)
	}
	if log := lab.Run(t, "cat", squid.AccessLog); strings.Contains(log, "casino") {
		t.Errorf("it was tried with no rule for it:\n%s", log)
	}

	withRules(sh, n,
		"{host: casino.test, outcome: blocked}, {host: malware.test, outcome: blocked}, {host: s1.test, decrypt: active}")
	res := judged(t, sh, pvp, result.Pass)
	if !slices.ContainsFunc(res.Findings, func(f result.Finding) bool { return f.ID == result.RuleUntested }) ||
		res.Coverage.Expected != 1 {
		t.Errorf("%+v", res)
	}
	// No shard has tested every rule, and together they have.
	sh.Run(0, pvp+" --shard 0/2 >0; "+pvp+" --shard 1/2 >1; pure report 0 1 --exit-code")
	if text := sh.Run(5, "pure report 0 --format text --exit-code").Stdout; strings.Contains(text, result.RuleUntested) {
		t.Error(text)
	}

	squid.SetPolicy("")
	judged(t, sh, pvp, result.Fail, result.RuleViolated)
	if log := lab.Run(t, "cat", squid.AccessLog); strings.Contains(log, "/play") || strings.Contains(log, "malware") {
		t.Errorf("more than the bare origin was asked for:\n%s", log)
	}
}

func TestAHiddenBadCertificateFails(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.SetCertificate("expired.test", n.Origin.CA.Issue("expired.test", lab.Expired))
	n.Origin.SetCertificate("self.test", selfSigned(t, "self.test"))
	n.Origin.SetCertificate("name.test", n.Origin.CA.Leaf("other.test"))
	n.Origin.SetCertificate("private.test", lab.NewCA("Private").Leaf("private.test"))
	bad := []string{"expired.test", "self.test", "name.test", "private.test"}
	sh := baseline(t, n, append(bad, "good.test")...)
	const lax = "sslproxy_cert_error allow all\n"
	squid := lab.StartSquid(t, n, "")
	// agrees holds the records against what a verifying curl gets.
	agrees := func(t *testing.T, sh *lab.Shell) {
		got := byHost(t, sh.Read("out.ndjson"))
		for _, host := range bad {
			page := sh.Try("curl -s --cacert " + n.DUTCA + " -x " + lab.SquidURL + " https://" + host).Stdout
			if p := got[host].PVP; p.Has("bad-certificate-hidden") != strings.Contains(page, "Welcome to "+host) ||
				!p.Tested() || p.Issue || p.Exclude != "" || got[host].Skip.Reason != "tls" {
				t.Errorf("%s: %+v, and curl gets %.80q", host, p, page)
			}
		}
	}
	for _, policy := range []string{"", lax, "acl good ssl::server_name good.test\nssl_bump splice !good"} {
		squid.SetPolicy(policy)
		bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
			judged(t, rebind(t, sh), pure("pvp base.ndjson"), result.Pass)
			agrees(t, rebind(t, sh))
		})
	}
	squid.SetPolicy("")
	sh.Run(0, "pure pvp base.ndjson --save before.ndjson --proxy "+lab.SquidURL)

	squid.SetPolicy(lax + "sslproxy_cert_sign signTrusted all\nsslproxy_cert_adapt setValidAfter all\n" +
		"sslproxy_cert_adapt setValidBefore all\nsslproxy_cert_adapt setCommonName{name.test} ssl::certDomainMismatch")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		severities := map[string]result.Severity{}
		for _, f := range judged(t, rebind(t, sh), pure("pvp base.ndjson"), result.Fail, "bad-certificate-hidden").Findings {
			if f.ID == "bad-certificate-hidden" {
				severities[f.Hosts[0]] = f.Severity
			}
		}
		if severities["expired.test"] != "fail" || severities["self.test"] != "fail" || severities["name.test"] != "fail" ||
			severities["private.test"] != "warn" {
			t.Errorf("%v", severities)
		}
	})
	sh.Run(0, "pure pvp base.ndjson --save out.ndjson --proxy "+lab.SquidURL)
	agrees(t, sh)
	lab.Says(t, sh.Run(5, "pure diff before.ndjson out.ndjson").Stdout, `self.test.*"change":"finding","regression":true`)
	sh.Run(0, "pure diff out.ndjson before.ndjson")
}

func TestWhatCannotBeReplayedIsStillTested(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("sso.test", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://id.sso.test/login?next=1", http.StatusFound)
	})
	n.Origin.Handle("bots.test", func(w http.ResponseWriter, _ *http.Request) {
		lab.Page(w, http.StatusForbidden, "Attention Required! | Cloudflare")
	})
	n.Origin.SetTLS("mtls.test",
		&tls.Config{Certificates: []tls.Certificate{*n.Origin.CA.Leaf("mtls.test")}, ClientAuth: tls.RequireAnyClientCert})
	sh := lab.NewShell(t, n.Config("", ""))
	lab.WriteFile(sh.Dir, "urls.txt",
		"good.test\nsso.test\nbots.test\nmtls.test\napi.test/status/401\nold.test/status/404\n")
	base := byHost(t, sh.Run(0, "pure pvi urls.txt --depth fetch | tee base.ndjson").Stdout)
	const spliced = "acl mtls ssl::server_name mtls.test\nssl_bump splice mtls\n"
	squid := lab.StartSquid(t, n, spliced)
	pvp := "pure pvp base.ndjson --timeout 2s --issue-ratio 0 --proxy " + lab.SquidURL
	if c := judged(t, sh, pvp, result.Pass).Coverage; c.Tested != 6 {
		t.Errorf("%+v", c)
	}

	squid.SetPolicy("acl bad dstdomain -n sso.test bots.test api.test old.test\nhttp_access deny bad !CONNECT")
	judged(t, sh, pvp, result.Fail, result.Blocked, result.TLSError)
	for host, r := range byHost(t, sh.Run(0, pvp).Stdout) {
		if host != "good.test" &&
			(!r.PVP.Failed() || r.PVP.Issue || r.Skip.By != "pvi" || r.Skip.Reason != base[host].Skip.Reason) {
			t.Errorf("%s: %+v %+v", host, r.PVP, r.Skip)
		}
	}
	if got := sh.Run(0, "pure plan out.ndjson --out run -o urls").Stdout; got != "https://good.test/\n" {
		t.Errorf("the plan has %s", got)
	}
}

func TestDiffNeedsMostOfTheOldRun(t *testing.T) {
	n := lab.StartSealed(t)
	sh := baseline(t, n, tenSites()...)
	lab.StartSquid(t, n, "http_port 127.0.0.1:3131 ssl-bump tls-cert="+n.DUTCA+" tls-key="+
		lab.WriteFile(n.Dir, "key", string(n.DUT.CA.KeyPEM()))+" options=NO_TLSv1_3")
	sh.Run(0, "pure pvp base.ndjson --save before --proxy "+lab.SquidURL)
	sh.Run(0, "head -n 8 before | pure diff before -")
	lab.Says(t, sh.Run(5, "head -n 1 before | pure diff before -").Stderr, "Only 10% of the earlier run")
	sh.Run(0, "head -n 1 before | pure diff before - --min-coverage 0.1")
	lab.Says(t, sh.Run(5, "pure pvp base.ndjson --proxy 127.0.0.1:3131 | tee after | pure diff before -").Stdout,
		`"change":"downgraded","regression":true,"from":"[^"]*","to":"[^"]*tls-version`)
	sh.Run(0, "pure diff after before")
}
