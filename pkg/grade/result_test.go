package grade

import (
	"crypto/tls"
	"testing"

	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

func TestTheWorstFindingDecides(t *testing.T) {
	type outcomes = map[string]result.CaseOutcome
	const hidden, untested = result.CaseHidden, result.CaseUntested
	for want, differing := range map[string]outcomes{
		"A pass":                       {"expired": result.CasePassedOn},
		"B pass":                       {"revoked": hidden},
		"C fail":                       {"revoked": hidden, "sha1": hidden},
		"F fail":                       {"expired": hidden, "sha1": hidden, "rc4": untested},
		"unproven unproven":            {"expired": result.CaseBypassed},
		"unproven, at best B unproven": {"revoked": hidden, "expired": untested},
		"unproven, at best C fail":     {"sha1": hidden, "expired": untested},
	} {
		var cases []result.Case
		for _, site := range badSites {
			c := result.Case{ID: site.id, Kind: result.KindSafety, Outcome: result.CaseBlocked}
			if differing[c.ID] != "" {
				c.Outcome = differing[c.ID]
			}
			cases = append(cases, c)
		}
		res := (&grader{cases: cases}).conclude(nil)
		if got := res.Grade.String() + " " + string(res.Verdict); got != want {
			t.Errorf("%v: %s, want %s", differing, got, want)
		}
	}
}

func TestHelloFlaws(t *testing.T) {
	flaws := append([]helloFlaw{copiesUnknown}, helloFlaws...)
	modern := func() *origin.Hello {
		h := &origin.Hello{Versions: []uint16{tls.VersionTLS13}, Groups: []tls.CurveID{tls.X25519MLKEM768}}
		for _, suite := range tls.CipherSuites() {
			h.Suites = append(h.Suites, suite.ID)
		}
		return h
	}
	if found := helloFindings(modern(), flaws); found != nil {
		t.Errorf("a modern hello has %v", found)
	}
	for want, weaken := range map[string]func(*origin.Hello){
		"broken-suites":   func(h *origin.Hello) { h.Suites = append(h.Suites, 0xc018) },
		"rc4-offered":     func(h *origin.Hello) { h.Suites = append(h.Suites, tls.TLS_RSA_WITH_RC4_128_SHA) },
		"copies-unknown":  func(h *origin.Hello) { h.Extensions = append(h.Extensions, privateID) },
		"no-tls13":        func(h *origin.Hello) { h.Versions = []uint16{tls.VersionTLS12} },
		"no-post-quantum": func(h *origin.Hello) { h.Groups = []tls.CurveID{tls.X25519} },
	} {
		h := modern()
		weaken(h)
		if found := helloFindings(h, flaws); len(found) != 1 || found[0].Cause != want {
			t.Errorf("%v, want %s", found, want)
		}
	}
}
