package result

import "testing"

func concluded(tested int, findings ...Finding) *Result {
	r := &Result{Coverage: Coverage{Wanted: 4, Tested: tested, Share: float64(tested) / 4}}
	r.Conclude(findings...)
	return r
}

func TestTheGravestFindingDecidesAndThenTheMostPeople(t *testing.T) {
	warn := Finding{Severity: SeverityWarn, Title: "w", Clients: 900}
	unproven := Finding{Severity: SeverityUnproven, Title: "u"}
	few := Finding{Severity: SeverityFail, Title: "few", Clients: 1}
	many := Finding{Severity: SeverityFail, Title: "many", Clients: 9}
	for want, r := range map[string]*Result{
		"pass Nothing failed through the firewall in 4 URLs, 100% of what was asked for.": concluded(4, warn),
		"unproven u": concluded(4, warn, unproven),
		"fail many":  concluded(4, warn, unproven, few, many),
		"fail odd":   concluded(4, Finding{Severity: "unheard of", Title: "odd"}),
		"unproven No URL was tested through the firewall.": concluded(0, warn),
	} {
		if got := string(r.Verdict) + " " + r.Headline; got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestMergeCountsOneCheckOnce(t *testing.T) {
	blocked := Finding{ID: "blocked", Severity: SeverityFail, Title: "b"}
	r := concluded(4)
	r.Merge(concluded(4))
	if r.Coverage.Tested != 4 || r.Verdict != Pass {
		t.Errorf("%+v", r)
	}
	r.Merge(concluded(2, blocked))
	if r.Coverage.Tested != 6 || r.Coverage.Share != 0.75 || r.Verdict != Fail || len(r.Findings) != 1 {
		t.Errorf("%+v", r)
	}
}

func TestMergeKeepsAFailureThatReadsLikeAWarning(t *testing.T) {
	r := concluded(4, Finding{ID: "x", Severity: SeverityWarn, Title: "t", Evidence: "e"})
	r.Merge(concluded(4, Finding{ID: "x", Severity: SeverityFail, Title: "t", Evidence: "e"}))
	if r.Verdict != Fail {
		t.Errorf("the verdict is %s", r.Verdict)
	}
}

func TestMergeNamesEachFirewallOnce(t *testing.T) {
	r := concluded(4)
	for _, firewall := range []string{"interface eth10", "interface eth1", "interface eth10", "interface eth1"} {
		r.Merge(&Result{Subject: Subject{Firewall: firewall}})
	}
	if got := r.Subject.Firewall; got != "interface eth10, interface eth1" {
		t.Errorf("the firewall is %q", got)
	}
}

func TestAShareIsNeverRoundedUp(t *testing.T) {
	if got := Percent(0.9999) + Percent(0.29) + Percent(1); got != "99%29%100%" {
		t.Error(got)
	}
}
