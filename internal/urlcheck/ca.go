package urlcheck

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// SampleSites are asked when no URL is typed. They are unrelated, and firewalls seldom exempt them.
var SampleSites = []string{"https://example.com/", "https://www.iana.org/"}

// FindCA shows the CA that the firewall signs sound sites with and, if save names a file, writes it there.
func FindCA(ctx context.Context, e *env.Env, typed []string, save string, timeout time.Duration) error {
	if len(typed) == 0 {
		typed = SampleSites
	}
	p, err := openPaths(ctx, e, typed, timeout)
	if err != nil {
		return err
	}
	defer p.close()
	if err := e.LoadThreats(ctx); err != nil {
		return err
	}
	seen := p.shakeHands(ctx, p.urls())
	cas := p.firewallCAs(seen)
	if len(cas) == 0 {
		return pipe.OrInterrupted(ctx, noCA(seen))
	}
	var bundle []byte
	for _, ca := range cas {
		if err := e.Answer("%s", describe(ca)); err != nil {
			return err
		}
		switch {
		case !ca.certain:
			return fault.Unexpectedf("that may be the site's own CA, as there is no direct path to compare with").
				WithHint("Name a second, unrelated URL too")
		case len(ca.Certs) == 0:
			return fault.Errorf("the firewall does not send that certificate, and this machine does not have it").
				WithHint("Export it from the firewall's console")
		}
		for _, cert := range ca.Certs {
			bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
		}
	}
	if save == "" {
		return nil
	}
	err = platform.WriteFile(save, bundle)
	if err == nil {
		e.Sayf("it is in %s; before you trust it, compare the fingerprint with the firewall's own", save)
	}
	return err
}

func noCA(seen []*handshakes) error {
	var failure error
	for _, h := range seen {
		if len(h.chain) > 0 {
			return fault.Unexpectedf("no site with a sound certificate was decrypted on this path").
				WithHint("Name the firewall with --proxy or --interface, or name a URL that it decrypts")
		}
		failure = cmp.Or(failure, h.err)
	}
	if failure == nil {
		return fault.Errorf("a safety rule withholds these sites").WithHint("Name another URL")
	}
	return fault.Errorf("no site gave a certificate: %w", failure).WithHint("Check the path, or name a URL that works")
}

func describe(ca *foundCA) string {
	trust := "does not trust it"
	if ca.Trusted {
		trust = "trusts it"
	}
	lines := []string{fmt.Sprintf("%s: signed by %s; this machine %s", strings.Join(ca.sites, ", "),
		record.Escape(ca.Name), trust)}
	for _, cert := range ca.Certs {
		fingerprint := strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(cert.Raw)), " ", ":")
		lines = append(lines, "", record.Escape(cert.Subject.String()), "  SHA-256 "+fingerprint,
			"  expires "+cert.NotAfter.Format(time.DateOnly))
	}
	return strings.Join(lines, "\n")
}
