package urlcheck

import (
	"context"
	"crypto/x509"
	"errors"
	"net/netip"
	"slices"
	"sync"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

// handshakes is what one origin showed on both paths.
type handshakes struct {
	url      normalize.URL
	chain    []*x509.Certificate // through the firewall
	err      error               // through the firewall
	direct   *record.TLS         // nil if that path gave no certificate
	verified bool                // the direct chain is sound as it was sent
	noPath   bool                // the direct path failed on our side
	silent   bool                // the direct path gave no answer at all
}

// shakeHands visits each origin on both paths at once. A plain-HTTP URL is tried on the HTTPS port,
// where most lead.
func (p *paths) shakeHands(ctx context.Context, urls []string) []*handshakes {
	var all []*handshakes
	var group sync.WaitGroup
	for _, text := range urls {
		u, err := normalize.Parse(text)
		if err == nil && u.Scheme == "http" {
			u, err = normalize.Resolve(u, "https://"+u.Authority()+"/")
		}
		known := slices.ContainsFunc(all, func(h *handshakes) bool { return h.url.HostPort() == u.HostPort() })
		if err != nil || known || !p.firewall.MayRequest(u, u.Root()) {
			continue
		}
		h := &handshakes{url: u}
		all = append(all, h)
		group.Go(func() { h.chain, _, h.err = p.firewall.WithShortTimeout().Chain(ctx, u) })
		if p.direct != nil {
			group.Go(func() {
				_, hop, err := p.direct.WithShortTimeout().Chain(ctx, u)
				h.direct, h.verified = hop.TLS, err == nil && !hop.TLS.Incomplete
				failure, ofHost := errors.AsType[*netpath.Error](err)
				h.noPath = netpath.RunError(err) != nil || ofHost && fetch.OwnPathFailed(failure.Failure())
				h.silent = ofHost && failure.Kind == record.KindTimeout
			})
		}
	}
	group.Wait()
	return all
}

// foundCA is a CA that signs on the firewall's path.
type foundCA struct {
	probe.CA
	sites   []string
	certain bool // it is no site's own
}

// firewallCAs returns the CAs that the firewall signs sound sites with. For a site with a bad certificate it may
// use another, which nobody must be told to trust.
func (p *paths) firewallCAs(seen []*handshakes) (found []*foundCA) {
	system := sync.OnceValue(func() *x509.CertPool {
		pool, err := x509.SystemCertPool()
		if err != nil {
			return x509.NewCertPool()
		}
		return pool
	})
	for _, h := range seen {
		if len(h.chain) == 0 {
			continue
		}
		ca, private := p.firewall.Classifier.Signer(h.chain, h.url.Host, system)
		_, notAddress := netip.ParseAddr(h.url.Host)
		public := notAddress != nil && !p.env.Rules.Internal(h.url.Host)
		resigned := h.direct != nil && h.direct.Issuer != ca.Name
		switch {
		case !private:
			continue
		case ca.Configured, resigned && (h.verified || ca.Trusted):
		case resigned, !public && (h.direct != nil || !ca.Trusted), h.direct != nil && !ca.LikelyFirewall():
			continue
		}
		i := slices.IndexFunc(found, func(f *foundCA) bool { return f.Name == ca.Name })
		if i < 0 {
			i, found = len(found), append(found, &foundCA{CA: ca})
		}
		f, site := found[i], normalize.Site(h.url.Host)
		if !slices.Contains(f.sites, site) {
			f.sites = append(f.sites, site)
		}
		// An internal site may have the same private CA by itself.
		f.certain = f.certain || resigned || ca.Configured || public && (ca.LikelyFirewall() || len(f.sites) > 1)
	}
	return found
}
