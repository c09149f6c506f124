// Package watch tells whether the firewall is decrypting, from the certificates of new TLS handshakes. It
// samples them once (Stage), without end (Poller), or around a load test (Test).
package watch

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// maxTries is how many handshakes may fail before a target is given up.
const maxTries = 3

// Prober takes samples and compares them with what is expected.
type Prober struct {
	probe.Options
	Client  *fetch.Client
	Guarded *fetch.Client // Client with the address guard, for where a redirect leads
	Own     bool          // the targets are the operator's, so Client has no address guard

	// Compare judges a visit against the record's baseline on the open internet.
	Compare func(*record.Record, record.Visit) (*record.PVP, string)

	Expect record.Mode // empty: only the rules are checked
	Rules  expect.Rules
	Now    func() time.Time
}

// New checks p and returns it ready for use.
func New(p Prober) (*Prober, error) {
	p.Expect = record.Mode(strings.ToLower(string(p.Expect)))
	if p.Expect != "" && p.Expect != record.ModeActive && p.Expect != record.ModeBypass {
		return nil, fault.Usagef("cannot expect the mode %q", p.Expect).WithHint("Use active or bypass")
	}
	var err error
	p.Rules, err = p.Rules.Parse()
	return &p, cmp.Or(err, p.Check())
}

// target is an origin that speaks TLS.
type target struct {
	normalize.URL
	baseline *record.Visit // may be nil
}

// targetsOf returns the https origins of a record's URL and of its redirects, in that order.
func targetsOf(r *record.Record) (targets []target) {
	var baseline *record.Visit
	var hops []record.Hop
	if r.PVI != nil {
		baseline, hops = &r.PVI.Visit, r.PVI.Hops
	}
	if r.PVP != nil {
		hops = r.PVP.Hops
	}
	for _, hop := range append([]record.Hop{{URL: r.URL}}, hops...) {
		if u, err := normalize.Parse(hop.URL); err == nil && u.Scheme == "https" {
			targets = append(targets, target{u.Root(), baseline})
		}
	}
	return targets
}

// sample makes one new, full handshake. An error concerns the whole path; the sample is then offline.
func (p *Prober) sample(ctx context.Context, c *fetch.Client, t target) (d record.Decrypt, err error) {
	var hop record.Hop
	if p.Own {
		hop, err = c.SampleHandshake(ctx, t.URL)
	} else {
		hop, err = c.Handshake(ctx, fetch.Request{Baseline: t.baseline}, t.URL)
	}
	d = record.Decrypt{
		Mode: record.ModeOffline, Basis: probe.BasisNoHandshake,
		At: p.Now().UTC().Truncate(time.Millisecond), Target: t.HostPort(), Path: c.Path.String(),
	}
	if hop.TLS != nil {
		d.Mode, d.Basis, d.Issuer = hop.TLS.Decrypt, hop.TLS.Basis, hop.TLS.Issuer
	}

	if failure, ok := errors.AsType[*netpath.Error](err); ok {
		err = nil
		if failure.Kind == fetch.KindErrorPage {
			d.Mode, d.Basis = record.ModeOffline, fetch.KindErrorPage
		}
		if d.Mode == record.ModeOffline || failure.Kind == record.KindPersona && !p.Own {
			d.Failure = failure.Failure()
		}
	} else if err != nil {
		d.Failure = &record.Failure{Kind: record.KindNetwork, Phase: record.PhaseProxy, Detail: err.Error()}
	}
	d.Samples.Add(d.Mode)
	if verbose.On() {
		verbose.Log("decrypt sample", "target", d.Target, "mode", d.Mode, "basis", d.Basis, "issuer", d.Issuer)
	}
	return d, err
}

// verdict combines several samples and, beside decrypted TCP, tries QUIC.
func (p *Prober) verdict(
	ctx context.Context, r *record.Record, t target, seen *portalDetector,
) (all record.Decrypt, err error) {
	var tally record.Tally
	var failure *record.Failure
	mode := record.ModeOffline
	for range p.Samples {
		if tally.Offline >= maxTries || failure != nil && fetch.SafetyReason(failure) != "" {
			break
		}
		d, err := p.sample(ctx, p.Client, t)
		err = cmp.Or(context.Cause(ctx), err)
		if err != nil {
			return all, err
		}
		// The issuer that is shown is that of an exception, if there is one.
		if mode == record.ModeOffline || d.Mode == record.ModeUnclassified ||
			d.Mode == record.ModeBypass && tally.Unclassified == 0 {
			all = d
		}
		tally.Add(d.Mode)
		mode, failure = probe.Combine(mode, d.Mode), cmp.Or(d.Failure, failure)
		if d.Mode == record.ModeOffline {
			p.Client.Path.Retry(ctx, t.Host)
		}
	}
	all.Mode, all.Samples, all.Failure = mode, tally, failure
	if err := p.checkPage(ctx, r, t, &all, seen); err != nil {
		return all, err
	}
	if port := t.quicPort(); all.Mode != record.ModeOffline && tally.Active > 0 && port != 0 && !p.Client.Path.Proxied() {
		all.HTTP3, err = p.Client.HTTP3(ctx, t.Host, port, t.baseline, 1)
	}
	return all, err
}

// quicPort returns the baseline's HTTP/3 port, or 0 if that shows none. With no baseline it returns the
// TCP port, since firewalls strip Alt-Svc.
func (t target) quicPort() uint16 {
	if b := t.baseline; b != nil && b.Status != 0 && b.LastHop().Host == t.Host {
		if b.HTTP3 == nil {
			return 0
		}
		return b.HTTP3.Port
	}
	port, _ := strconv.ParseUint(cmp.Or(t.Port, "443"), 10, 16)
	return uint16(port)
}

// name is the host, with its port unless that is 443.
func (t target) name() string {
	if t.Port == "" {
		return t.Host
	}
	return t.HostPort()
}
