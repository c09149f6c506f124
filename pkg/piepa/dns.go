package piepa

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/verbose"
)

// Target is a host that a test will request.
type Target struct {
	Host  string   `json:"host"`
	Ports []string `json:"ports,omitempty"` // of https URLs, other than 443: each has an HTTPS record of its own
}

// Verdicts sorts hosts by what the resolvers said.
type Verdicts struct {
	Clear      []Target
	Unusable   []Finding // hosts with no answer, or an incomplete one
	Collisions []Finding
}

// DNSCheck checks that hosts do not resolve to personas. A host that does is called a collision.
type DNSCheck struct {
	policy     netpath.Policy
	nat64      []netip.Prefix
	hostsFiles []string
	resolvers  []*resolver
}

const (
	systemHosts = "/etc/hosts"
	dnsWorkers  = 64
	dnsTimeout  = 7 * time.Second // for all three tries
	// A resolver that fails this often in a row is dead, and the other hosts need not wait for it.
	deadAfter = 2 * dnsWorkers
)

// NewDNSCheck checks the options. A name for which internal is true never goes to an external resolver.
func NewDNSCheck(o Options, prefixes []netip.Prefix, internal func(host string) bool) (*DNSCheck, error) {
	d := &DNSCheck{policy: netpath.Policy{PersonaPrefixes: prefixes}, nat64: o.DNS.NAT64, hostsFiles: o.DNS.HostsFiles}
	for _, p := range d.nat64 {
		if !p.Addr().Is6() || !slices.Contains([]int{32, 40, 48, 56, 64, 96}, p.Bits()) {
			return nil, fault.Usagef("piepa.dns.nat64 has %v", p).
				WithHint("A NAT64 prefix is an IPv6 /32, /40, /48, /56, /64 or /96")
		}
	}
	for i, server := range slices.Concat(o.DNS.External, o.DNS.Internal) {
		r, err := newResolver(server, o.DNS.Rate, min(o.Timeout, dnsTimeout))
		if err != nil {
			return nil, fault.Usagef("piepa.dns has the resolver %q", server).
				WithHint("Write it as HOST:PORT, such as 10.0.0.53:53")
		}
		if i < len(o.DNS.External) {
			r.private = internal
		}
		d.resolvers = append(d.resolvers, r)
	}
	return d, nil
}

// isPersona reports whether addr is a persona's, also when it is embedded in an IPv6 address.
func (d *DNSCheck) isPersona(addr netip.Addr) bool {
	for _, p := range d.nat64 {
		if b := addr.As16(); p.Contains(addr.WithZone("")) {
			inner := b[12:]
			if p.Bits() < 96 { // RFC 6052 leaves out the ninth byte
				inner = slices.Delete(b[:], 8, 9)[p.Bits()/8:]
			}
			if d.policy.Judge(netip.AddrFrom4([4]byte(inner))) == netpath.Persona {
				return true
			}
		}
	}
	return d.policy.Judge(addr) == netpath.Persona
}

// Check asks every resolver for every host. It refuses a collision, and a resolver that fails broadly.
func (d *DNSCheck) Check(ctx context.Context, targets []Target) (Verdicts, error) {
	pinned, err := d.hostsFileCollisions()
	if err != nil {
		return Verdicts{}, err
	}
	names := make([]Target, len(targets)) // empty for an address or an invalid host
	local := make([]answer, len(targets))
	for i, t := range targets {
		host, addr, err := readHost(t.Host)
		switch {
		case err != nil:
			local[i].failure = "not a valid host"
		case addr.IsValid() && d.isPersona(addr):
			local[i].collision = fmt.Sprintf("it is the address %v", addr)
		case !addr.IsValid():
			names[i], local[i].collision = Target{host, t.Ports}, pinned[host]
		}
	}
	answers := make([][]answer, len(d.resolvers))
	group, groupCtx := errgroup.WithContext(ctx)
	for i, r := range d.resolvers {
		answers[i] = make([]answer, len(names))
		group.Go(func() error { return d.askResolver(groupCtx, r, names, answers[i]) })
	}
	err = group.Wait()

	var v Verdicts
	for i, t := range targets {
		all := local[i]
		for _, of := range answers {
			all = answer{all.asked || of[i].asked, cmp.Or(all.collision, of[i].collision), cmp.Or(all.failure, of[i].failure)}
		}
		if len(d.resolvers) > 0 && names[i].Host != "" && !all.asked {
			all.failure = "an internal name, and there is no internal resolver"
		}
		switch {
		case all.collision != "":
			v.Collisions = append(v.Collisions, Finding{t.Host, all.collision})
		case all.failure != "":
			v.Unusable = append(v.Unusable, Finding{t.Host, all.failure})
		default:
			v.Clear = append(v.Clear, t)
		}
	}
	verbose.Log("dns check", "clear", len(v.Clear), "unusable", len(v.Unusable), "collisions", len(v.Collisions))
	if len(v.Collisions) > 0 {
		err = &fault.Refusal{
			Gate: "collision",
			Figures: fmt.Sprintf("%d of %d hosts lead to a persona's address:%s", len(v.Collisions), len(targets),
				Lines(v.Collisions)),
			Hint: "Remove the URLs that lead to these hosts, or move the personas",
		}
	} else if err == nil && len(v.Clear) == 0 && len(targets) > 0 {
		err = &fault.Refusal{
			Gate: "dns", Figures: "no host has a usable answer:" + Lines(v.Unusable),
			Hint: "Check the resolvers in piepa.dns",
		}
	}
	return v, err
}

// readHost reads a host as a browser does, so that no spelling of an address goes to DNS.
func readHost(text string) (name string, addr netip.Addr, err error) {
	addr, err = netip.ParseAddr(text)
	if err == nil {
		return "", addr, nil
	}
	u, err := normalize.Parse("https://" + text + "/")
	addr, _ = netip.ParseAddr(u.Host)
	return strings.TrimSuffix(u.Host, "."), addr, err
}

// askResolver fills in one resolver's answers. It refuses a resolver that fails for most hosts.
func (d *DNSCheck) askResolver(ctx context.Context, r *resolver, names []Target, answers []answer) error {
	var next, inARow atomic.Int64
	group, groupCtx := errgroup.WithContext(ctx)
	for range min(dnsWorkers, len(names)) {
		group.Go(func() error {
			for i := int(next.Add(1) - 1); i < len(names) && groupCtx.Err() == nil; i = int(next.Add(1) - 1) {
				if names[i].Host == "" || r.private(names[i].Host) {
					continue
				}
				var answered bool
				answers[i], answered = r.resolve(groupCtx, names[i], d.isPersona)
				if verbose.On() {
					verbose.Log("dns lookup", "host", names[i].Host, "resolver", r.server,
						"collision", answers[i].collision, "failure", answers[i].failure)
				}
				if answered {
					inARow.Store(0)
					continue
				}
				failures := inARow.Add(1)
				if failures >= deadAfter {
					return errors.New("dead")
				}
			}
			return nil
		})
	}
	dead := group.Wait() != nil
	var asked int
	var failed []Finding
	for i, a := range answers {
		if a.asked {
			asked++
		}
		if a.failure != "" {
			failed = append(failed, Finding{names[i].Host, a.failure})
		}
	}
	if ctx.Err() != nil || !dead && len(failed)*2 <= asked {
		return ctx.Err()
	}
	return &fault.Refusal{
		Gate: "dns",
		Figures: fmt.Sprintf("the resolver %s has no usable answer for %d of the %d hosts that it was asked for:%s",
			r.server, len(failed), asked, Lines(failed[:min(len(failed), 3)])),
		Hint: "Fix it, or name another in piepa.dns. If it limits its clients, set piepa.dns.rate",
	}
}

// hostsFileCollisions returns the names that a hosts file maps to a persona. Engines read that file before
// they ask DNS.
func (d *DNSCheck) hostsFileCollisions() (map[string]string, error) {
	names := map[string]string{}
	for i, file := range append([]string{systemHosts}, d.hostsFiles...) {
		text, err := os.ReadFile(file)
		if err == nil {
			text, err = io.ReadAll(input.Text(bytes.NewReader(text)))
		}
		if err != nil && (i > 0 || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("cannot read a hosts file: %w", err)
		}
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(line, "#")
			fields := append(strings.Fields(strings.ToLower(line)), "")
			if addr, err := netip.ParseAddr(fields[0]); err == nil && d.isPersona(addr) {
				for _, name := range fields[1:] {
					names[strings.TrimSuffix(name, ".")] = fmt.Sprintf("%v in %s", addr, file)
				}
			}
		}
	}
	return names, nil
}

// Ping asks each resolver for localhost, which reveals no host name, and returns the errors by resolver.
func (d *DNSCheck) Ping(ctx context.Context) map[string]error {
	errs := map[string]error{}
	for _, r := range d.resolvers {
		errs[r.server] = r.ping(ctx)
	}
	return errs
}
