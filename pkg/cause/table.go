// Package cause names the likeliest reason why a URL fails through the firewall, and what to do
// about it. It does no I/O.
package cause

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// Cause is one reason for a failure.
type Cause struct {
	ID, Remedy    string // scripts match on the id
	Exclude       bool   // a decryption exclusion mends it
	ShowsFirewall bool   // only a firewall on the path explains it

	Match func(record.Pair) bool // nil for a cause that only an experiment of pvp can show
}

// All is the table of causes. The first that matches wins, and the last matches everything.
var All = []Cause{
	dnsBlock,
	LargeHello,
	Expired,
	WrongName,
	missingIntermediate,
	Untrusted,
	UnknownCA,
	ClientCertificate,
	notTLS,
	Handshake,
	Portal,
	HandshakeCut,
	Policy,
	botDefence,
	Site,
	Content,
	dns,
	dropped,
	noConnection,
}

// Of returns the cause of a pair whose outcome is not ok.
func Of(p record.Pair) Cause {
	return All[slices.IndexFunc(All, func(c Cause) bool { return c.Match != nil && c.Match(p) })]
}

// ByID returns the cause with this id, or the zero Cause.
func ByID(id string) Cause {
	if i := slices.IndexFunc(All, func(c Cause) bool { return c.ID == id }); i >= 0 {
		return All[i]
	}
	return Cause{}
}

// Set writes the cause, its remedy and the host to exclude into p. The zero Cause clears them.
func (c Cause) Set(p *record.PVP) {
	p.Cause, p.Remedy, p.Exclude = c.ID, c.Remedy, ""
	if last := p.LastHop(); c.Exclude && (last.TLS == nil || last.TLS.Decrypt != record.ModeBypass) {
		p.Exclude = last.Host
	}
}

func shows(p record.Pair, sign waf.Sign) bool { return waf.Shows(&p.Firewall.Visit, sign) }

// failure returns how the visit through the firewall failed, or the zero Failure.
func failure(p record.Pair) *record.Failure { return cmp.Or(p.Firewall.Failure, &record.Failure{}) }

// handshakes returns the last handshake through the firewall, and the baseline's with the same host.
// One that is missing is the zero TLS.
func handshakes(p record.Pair) (baseline, firewall *record.TLS) {
	return p.Baseline.TLSTo(p.Firewall.LastHop().Host), p.Firewall.LastTLS()
}
