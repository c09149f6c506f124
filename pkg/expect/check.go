package expect

import (
	"cmp"
	"fmt"
	"slices"

	"pure.example/pure/pkg/record"
)

// Result is what the firewall did with a record.
type Result struct {
	Outcome record.Outcome // empty where only handshakes were made
	Seen    []Seen         // in the order of the redirect chain
}

// Seen is a host that a visit met, and the mode of its handshake, if it had one.
type Seen struct {
	Host string
	Mode record.Mode
}

// Of returns the result that a PVP section holds. A handshake over QUIC counts as one more.
func Of(p *record.PVP) Result {
	res := Result{Outcome: p.Outcome}
	for _, hop := range p.Hops {
		seen := Seen{Host: hop.Host}
		if hop.TLS != nil {
			seen.Mode = hop.TLS.Decrypt
		}
		res.Seen = append(res.Seen, seen)
	}
	if p.HTTP3 != nil && p.HTTP3.State == record.HTTP3Works {
		res.Seen = append(res.Seen, Seen{p.LastHop().Host, p.HTTP3.Decrypt})
	}
	return res
}

// Finding is what the rules make of a result.
type Finding struct {
	Outcome   bool   // the outcome is not ok, and a rule intends it
	Bypass    bool   // there is a bypass, and rules intend every one
	Violation string // how a rule failed, or nothing
}

// Check judges a result by rules that Parse has returned.
func (rules Rules) Check(r *record.Record, res Result) Finding {
	var f Finding
	if res.Outcome != "" {
		f.Outcome, f.Violation = rules.checkOutcome(r, res)
	}
	if res.showsMode() {
		bypass, violation := rules.checkDecrypt(r, res.Seen)
		f.Bypass, f.Violation = bypass, cmp.Or(f.Violation, violation)
	}
	return f
}

func (rules Rules) checkOutcome(r *record.Record, res Result) (intended bool, violation string) {
	got, seen := res.Outcome, append([]Seen{{Host: r.Host}}, res.Seen...)
	if got != record.OutcomeOK && rules.Outcome(r, seen[len(seen)-1].Host) == got {
		return true, ""
	}
	for _, s := range seen {
		switch want := rules.Outcome(r, s.Host); {
		case want == "", want == record.OutcomeOK && got == want:
		case want == got:
			return true, ""
		// A failure of another kind lets nothing through either. It stays an issue.
		case want == record.OutcomeOK, got == record.OutcomeOK, got == record.OutcomeChanged:
			return false, fmt.Sprintf("%s should be %s, and is %s", s.Host, want, got)
		}
	}
	return false, ""
}

func (rules Rules) checkDecrypt(r *record.Record, seen []Seen) (intended bool, violation string) {
	unruled := false
	for _, s := range seen {
		switch want := rules.Decrypt(r, s.Host); {
		case s.Mode == "" || s.Mode == record.ModeOffline:
		case want == "":
			unruled = unruled || s.Mode != record.ModeActive
		case want != s.Mode:
			return false, fmt.Sprintf("%s should have the decrypt mode %s, and has %s", s.Host, want, s.Mode)
		case want == record.ModeBypass:
			intended = true
		}
	}
	return intended && !unruled, ""
}

// showsMode is false for a failure: a firewall also forges a certificate just to show an error.
func (res Result) showsMode() bool {
	return res.Outcome == "" || res.Outcome == record.OutcomeOK || res.Outcome == record.OutcomeChanged
}

// TestedBy reports whether a result can show that the rule holds. A rule for the decrypt mode alone
// needs a handshake with a host that it covers.
func (rule Rule) TestedBy(r *record.Record, res Result) bool {
	return slices.ContainsFunc(res.Seen, func(s Seen) bool {
		return rule.Matches(r, s.Host) && (rule.Outcome != "" || res.showsMode() && s.Mode != "")
	})
}
