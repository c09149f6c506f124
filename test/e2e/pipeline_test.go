//go:build lab

package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

const k6ThroughSquid = "HTTPS_PROXY=" + lab.SquidURL + " HTTP_PROXY=" + lab.SquidURL +
	" SSL_CERT_FILE=both.pem k6 run --quiet --address= "

func TestRealLogsToK6ThroughSquid(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", lab.SquidURL))
	var logs []string
	for _, vendor := range []string{"cisco-ftd", "cisco-asa", "paloalto", "fortigate"} {
		logs = append(logs, lab.Corpus(t, "logs", vendor)+"/*.log")
	}
	sh.Run(0, "awk 1 "+strings.Join(logs, " ")+
		" | pure discover --min-clients 1 | pure pvi --save candidates.ndjson")

	// Squid blocks one of the sites that work, and leaves one undecrypted.
	var working []string
	for _, r := range records(t, sh, "candidates.ndjson") {
		if r.Skip == nil && strings.HasPrefix(r.URL, "https://") && !slices.Contains(working, r.Host) {
			working = append(working, r.Host)
		}
	}
	if len(working) < 4 {
		t.Fatalf("only these https hosts passed pvi: %v", working)
	}
	denied, spliced := working[0], working[1]
	lab.StartSquid(t, n, "acl spliced ssl::server_name "+spliced+"\nssl_bump splice spliced\n"+
		"acl denied dstdomain -n "+denied+"\nhttp_access deny denied !CONNECT")
	sh.Run(0, "pure pvp candidates.ndjson | tee checked.ndjson |"+
		"pure plan --mode lab --acknowledge-stale --rate 25 --site-rate 25 --duration 6s --out run")

	planned, unsafe := map[string]bool{}, map[string]bool{}
	for _, r := range records(t, sh, "checked.ndjson") {
		switch {
		case r.Skip != nil && r.Skip.By == record.StageDiscover:
			unsafe[r.URL] = true
		case r.PVP == nil:
		case r.Host == denied && r.PVP.Outcome != record.OutcomeBlocked,
			r.Host == spliced && strings.HasPrefix(r.URL, "https:") && r.PVP.Decrypt != record.ModeBypass,
			r.Host == working[2] && strings.HasPrefix(r.URL, "https:") && r.PVP.Decrypt != record.ModeActive:
			t.Errorf("%s: outcome %s, decrypt %s", r.URL, r.PVP.Outcome, r.PVP.Decrypt)
		}
	}
	for _, r := range records(t, sh, "run/records.ndjson") {
		planned[r.URL] = true
		if r.Host == denied || unsafe[r.URL] {
			t.Errorf("%s is planned", r.URL)
		}
	}
	if len(unsafe) < 10 {
		t.Errorf("the logs show dozens of blocked URLs, and discover skipped %d", len(unsafe))
	}
	for _, r := range n.Origin.Requests() {
		if unsafe[r.URL] {
			t.Errorf("a check requested %s, which the logged firewall blocked", r.URL)
		}
	}

	n.Origin.Reset()
	if r := sh.Try("k6 run --quiet --address= run/k6.js"); r.Code == 0 ||
		!strings.Contains(r.Stderr, "checked through a proxy") {
		t.Errorf("k6 without the proxy: %+v", r)
	}
	sh.Run(0, "cat "+n.DUTCA+" "+n.OriginCA+" >both.pem && "+k6ThroughSquid+"run/k6.js")
	requested := map[string]bool{}
	for _, r := range n.Origin.Requests() {
		requested[r.URL] = true
	}
	if !maps.Equal(requested, planned) {
		t.Errorf("k6 requested\n%v\nand the plan holds\n%v", slices.Sorted(maps.Keys(requested)),
			slices.Sorted(maps.Keys(planned)))
	}
	t.Logf("%d URLs planned and requested, %d skipped as unsafe", len(planned), len(unsafe))
}

func TestAirGappedPlan(t *testing.T) {
	sh := lab.NewShell(t, "")
	sh.Run(
		0,
		"rm pure.yaml; pure discover --curated tranco | pure plan --mode lab --acknowledge-stale --out run && cd run && "+
			"sha256sum -c SHA256SUMS",
	)
	if planned := records(t, sh, "run/records.ndjson"); len(planned) < 500 || planned[0].URL != "https://google.com/" {
		t.Errorf("%d URLs, the first %s", len(planned), planned[0].URL)
	}
}

func TestK6KeepsToTheSafetyRules(t *testing.T) {
	n := lab.StartSealed(t)
	n.Resolver.Set("persona.test", "A "+lab.SealedOrigin)
	sh := lab.NewShell(t, n.Config("", ""))
	k6 := "SSL_CERT_FILE=" + n.OriginCA + " k6 run --quiet --address= run/k6.js"
	plan := "pure plan --duration 1s --rate 4 --site-rate 4 --out run "
	for _, c := range []struct {
		name, line, says string
		requests         int
	}{
		{"an unarmed production plan", "echo a.test | pure pvi | pure pvp | " + plan, "not armed", 0},
		{"a private address", "echo a.test | " + plan + "--mode lab --allow-net 192.0.2.0/24", "blacklisted range", 0},
		{"a persona's address", "echo persona.test | PURE_PERSONA_PREFIXES=" + lab.SealedOrigin + " " + plan +
			"--mode lab", "blacklisted range", 0},
		{"an unchecked redirect", "echo a.test/redirect/b.test/ | " + plan + "--mode lab", "", 4},
		{"markup in a URL", `echo 'a.test/?q=${x}` + "`" + `"</script>\' | ` + plan + "--mode lab", "", 4},
	} {
		sh.Run(0, c.line)
		n.Origin.Reset()
		r := sh.Try(k6)
		log := n.Origin.Requests()
		if (r.Code == 0) != (c.says == "") || !strings.Contains(r.Stderr, c.says) || len(log) != c.requests {
			t.Errorf("%s: exit %d, %d requests\n%s", c.name, r.Code, len(log), r.Stderr)
		}
		if slices.ContainsFunc(log, func(r lab.Request) bool { return r.Host != "a.test" }) {
			t.Errorf("%s: the origin saw %v", c.name, log)
		}
	}
}
