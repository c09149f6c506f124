package netpath

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// Check applies the address guard to host and fills t, without connecting.
func (p *Path) Check(ctx context.Context, host string, t *Trace) error {
	_, err := p.resolve(ctx, host, t)
	return err
}

// Retry makes the next dial to host rest on a new lookup, if the last one failed.
func (p *Path) Retry(ctx context.Context, host string) {
	if p.names != nil {
		p.names.retry(ctx, canonicalName(host), p.timeout)
	}
}

// resolve returns the addresses of host if the guard lets all of them pass.
func (p *Path) resolve(ctx context.Context, host string, t *Trace) ([]netip.Addr, error) {
	var addrs []netip.Addr
	var lookupErr error
	name := canonicalName(host)
	if slices.Contains(p.ownHosts, name) {
		return p.own.resolve(ctx, host, t)
	}
	switch literal, err := netip.ParseAddr(host); {
	case err == nil:
		addrs = []netip.Addr{literal.Unmap()}
	case !isName(name):
		return nil, &Error{record.KindAddress, record.PhaseGuard, "neither a host name nor an address in its usual form"}
	case p.internal(name):
		return nil, &Error{record.KindInternal, record.PhaseGuard, "an internal name"}
	case p.names == nil:
		return nil, nil
	default:
		start := time.Now()
		addrs, lookupErr = p.names.lookup(ctx, name, p.timeout)
		t.DNS = time.Since(start)
	}
	if addr, refusal := p.policy.check(addrs); refusal != nil {
		t.Address = addr
		verbose.Log("address refused", "host", name, "address", addr, "failure", refusal.Kind)
		return nil, refusal
	}
	// Half an answer will do where we dial it ourselves; a proxy might dial the other half.
	if lookupErr != nil && !p.lookupOptional && (len(addrs) == 0 || p.Proxied()) {
		return nil, lookupErr
	}
	if len(addrs) > 0 {
		t.Address = addrs[0]
	}
	return addrs, nil
}

// canonicalName is a host as the DNS cache and ownHosts hold it.
func canonicalName(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

// isName rejects what would break a CONNECT line, and what a proxy could read as an address,
// such as 0x7f.1.
func isName(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if hex, ok := strings.CutPrefix(last, "0x"); ok && strings.Trim(hex, "0123456789abcdef") == "" {
		return false
	}
	return strings.Trim(last, "0123456789") != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

// WithEmptyDNSCache returns the same path with no name resolved yet, for work that outlasts a DNS answer.
func (p *Path) WithEmptyDNSCache() *Path {
	q := *p
	if p.names != nil {
		q.names = newDNSCache(p.names.ask)
	}
	return &q
}

// WithAddressesOf returns the path that takes other's DNS answers, if both ask the same resolver. Two lookups
// of one name may give different servers, whose times cannot be compared.
func (p *Path) WithAddressesOf(other *Path) *Path {
	q := *p
	if p.names != nil && other.names != nil && p.resolverName == other.resolverName {
		q.names = other.names
	}
	return &q
}
