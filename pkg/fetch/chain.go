package fetch

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"sync"
	"time"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

const (
	maxMissing = 2 // intermediates that are downloaded for one chain
	maxNames   = 6
)

// download is an intermediate, fetched once for all the hosts that leave it out.
type download struct {
	once sync.Once
	cert *x509.Certificate
}

// classify judges a chain. Where it leads nowhere, it downloads the issuers that the
// certificates point to, as browsers do, and reports whether that mended it.
func (c *Client) classify(
	ctx context.Context, chain []*x509.Certificate, host, baselineKey string,
) (v probe.Verdict, fetched bool) {
	v = c.Classifier.Classify(chain, host, baselineKey, time.Now())
	longer := v
	for range maxMissing {
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](longer.Err); !unknown || probe.SignedByDUT(longer.Basis) {
			break
		}
		issuer := c.issuerOf(ctx, chain[len(chain)-1])
		if issuer == nil {
			break
		}
		chain = append(slices.Clip(chain), issuer)
		longer = c.Classifier.Classify(chain, host, baselineKey, time.Now())
		if longer.Err == nil {
			return longer, true
		}
	}
	return v, false
}

func (c *Client) issuerOf(ctx context.Context, cert *x509.Certificate) *x509.Certificate {
	if len(cert.IssuingCertificateURL) == 0 || c.issuers == nil {
		return nil
	}
	url := cert.IssuingCertificateURL[0]
	entry, _ := c.issuers.LoadOrStore(url, new(download))
	d := entry.(*download)
	d.once.Do(func() {
		// It has hosts of its own, as the caller holds a slot, and it mends no chain in turn.
		helper := c.WithPath(c.Path, c.Classifier)
		helper.issuers = nil
		defer helper.Close()
		if res, err := helper.Visit(ctx, Request{URL: url, Depth: DepthFetch}); err == nil {
			d.cert, _ = x509.ParseCertificate(res.Body)
		}
	})
	return d.cert
}

func names(chain []*x509.Certificate) []string {
	names := make([]string, min(len(chain), maxNames))
	for i := range names {
		names[i] = chain[i].Subject.CommonName
		if names[i] == "" {
			names[i] = cmp.Or(chain[i].Subject.String(), "unnamed")
		}
		names[i] = clip(names[i])
	}
	return names
}

// Chain returns the certificates that the origin of u shows on this path, whether or not they verify.
// It sends no request. The error is as for Handshake.
func (c *Client) Chain(ctx context.Context, u normalize.URL) ([]*x509.Certificate, record.Hop, error) {
	var res Result
	hop := record.Hop{URL: u.Origin(), Host: u.Host}
	cn, err := c.open(ctx, Request{SmallHello: true}, u, &hop, &res)
	if err == nil {
		cn.close()
	}
	return res.chain, hop, err
}
