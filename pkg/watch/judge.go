package watch

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// judge compares a record's mode with the expect rules for host or, if none applies, with Expect.
func (p *Prober) judge(r *record.Record, host string) {
	d := r.Decrypt
	ruled := p.Rules.Decrypt(r, host)
	switch want, outcome := cmp.Or(ruled, p.Expect), p.Rules.Outcome(r, host); {
	case fetch.OwnPathFailed(d.Failure) && d.Mode == record.ModeOffline && (outcome != "" || ruled != ""):
		d.Violation = fmt.Sprintf("the rule for %s is untested, as pure's own path failed: %v", d.Target, d.Failure)
	case d.Mode == record.ModeOffline && outcome != "" && outcome != record.OutcomeOK && outcome != record.OutcomeChanged:
		d.Expected = true
	case want == "", d.Mode == record.ModeOffline && p.Expect == "":
	case d.Mode != want:
		d.Violation = fmt.Sprintf("%s should be %s, and is %s", d.Target, want, describe(d))
	case d.OpenHTTP3():
		d.Violation = d.Target + " is decrypted over TCP, and passes undecrypted over HTTP/3"
	default:
		d.Expected = ruled != "" && ruled != cmp.Or(p.Expect, record.ModeActive)
	}
	if verbose.On() {
		verbose.Log("decrypt verdict", "target", d.Target, "mode", d.Mode, "rule", ruled, "violation", d.Violation != "")
	}
}

// describe gives a mode with its evidence.
func describe(d *record.Decrypt) string {
	switch f, n := d.Failure, d.Samples; {
	case d.Mode == record.ModeOffline && f != nil:
		return fmt.Sprintf("offline (%v)", f)
	case d.Mode == record.ModeMixed:
		return fmt.Sprintf("mixed (%d of %d handshakes decrypted)", n.Active, n.Active+n.Bypass+n.Unclassified)
	}
	return fmt.Sprintf("%s (%s, issuer %s)", d.Mode, d.Basis, d.Issuer)
}

// advice names the setting that would classify a sample, or is empty.
func (p *Prober) advice(d *record.Decrypt) string {
	switch {
	case d.Samples.Unclassified == 0:
		return ""
	case d.Basis == probe.BasisCopiedName:
		return fmt.Sprintf("unclassified: the issuer %s has the name of the firewall's CA, and another key\n"+
			"If that CA was renewed, export it again and set: dut: {ca: FILE}", d.Issuer)
	}
	pattern := "^" + regexp.QuoteMeta(d.Issuer)
	if len(d.Issuer) < 250 { // a longer one may have been cut
		pattern += "$"
	}
	if p.NGFWPattern != "" {
		pattern = p.NGFWPattern + "|" + pattern
	}
	return fmt.Sprintf("unclassified: the issuer is %s\n"+
		"If that is the firewall's CA, export it and set: dut: {ca: FILE}\n"+
		"or, to go by its name alone: probe: {ngfw_ca_subject_pattern: '%s'}\n"+
		"If it is the site's own CA, set: ca_file: FILE", d.Issuer, strings.ReplaceAll(pattern, "'", "''"))
}
