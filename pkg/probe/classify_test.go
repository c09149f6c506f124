package probe

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func chainOf(t *testing.T, cert *tls.Certificate) []*x509.Certificate {
	t.Helper()
	var chain []*x509.Certificate
	for _, der := range cert.Certificate {
		c, err := x509.ParseCertificate(der)
		if err != nil {
			t.Fatal(err)
		}
		chain = append(chain, c)
	}
	return chain
}

func TestClassify(t *testing.T) {
	const host = "a.test"
	dut, untrust, other := lab.NewCA("Example Issuing CA 2"), lab.NewCA("Forward Untrust"), lab.NewCA("Second CA")
	public, cisco, persona, private := lab.NewCA(
		"Public",
	), lab.NewCA(
		"Cisco SSCA",
	), lab.NewCA(
		"Bench CA",
	), lab.NewCA(
		"Private",
	)
	roots := public.Pool()
	roots.AddCert(cisco.Cert)
	trust := Trust{
		DUT: []*x509.Certificate{untrust.Cert, dut.Cert}, Untrusted: []*x509.Certificate{other.Cert},
		Persona: []*x509.Certificate{persona.Cert}, Roots: func() *x509.CertPool { return roots },
	}
	_, privateKey := Describe(private.Leaf(host).Leaf)
	_, dutKey := Describe(dut.Leaf(host).Leaf)
	// A forged chain that merely carries a real sub-CA of the firewall's.
	stapled := *lab.NewCA("Sub").Leaf(host)
	stapled.Certificate = [][]byte{stapled.Certificate[0], dut.Sub("Sub").Cert.Raw}

	for _, c := range []struct {
		name, baseline, pattern string
		cert                    *tls.Certificate
		mode                    record.Mode
		basis                   string
		trusted, persona        bool
		keyless                 bool // dut.ca is not set
	}{
		{name: "no vendor word", cert: dut.Leaf(host), mode: record.ModeActive, basis: BasisDUTCA, trusted: true},
		{name: "by a sub-CA", cert: dut.Sub("Sub").Leaf(host), mode: record.ModeActive, basis: BasisDUTCA, trusted: true},
		{name: "signature before key", cert: dut.Leaf(host), baseline: dutKey, mode: record.ModeActive, basis: BasisDUTCA,
			trusted: true},
		{name: "forged and expired", cert: dut.Issue(host, lab.Expired), mode: record.ModeActive, basis: BasisDUTCA},
		{name: "forged for another name", cert: dut.Leaf("b.test"), mode: record.ModeActive, basis: BasisDUTCA},
		{name: "untrust CA in the bundle", cert: untrust.Leaf(host), mode: record.ModeActive, basis: BasisUntrustedCA},
		{name: "untrusted_ca", cert: other.Leaf(host), mode: record.ModeActive, basis: BasisUntrustedCA},
		{name: "baseline's key", cert: private.Leaf(host), baseline: privateKey, mode: record.ModeBypass,
			basis: BasisBaselineKey},
		{name: "rotated key", cert: public.Leaf(host), baseline: privateKey, mode: record.ModeBypass,
			basis: BasisPublicRoots, trusted: true},
		{name: "vendor's public CA", cert: cisco.Leaf(host), mode: record.ModeBypass, basis: BasisPublicRoots, trusted: true},
		{name: "the same, expired", cert: cisco.Issue(host, lab.Expired), mode: record.ModeBypass, basis: BasisPublicRoots},
		{name: "persona", cert: persona.Leaf(host), mode: record.ModeBypass, basis: BasisPersonaCA, trusted: true,
			persona: true},
		{name: "persona by name", cert: lab.NewCA("persona-ca-issuer").Leaf(host), mode: record.ModeBypass,
			basis: BasisPersonaName, persona: true},
		{name: "vendor's name", cert: lab.NewCA("Zscaler Intermediate Root CA").Leaf(host), keyless: true,
			mode: record.ModeActive, basis: BasisIssuerName},
		{name: "the same, beside a known key", cert: lab.NewCA("Zscaler Intermediate Root CA").Leaf(host),
			mode: record.ModeUnclassified, basis: BasisUnknownIssuer},
		{name: "vendor's untrust name", cert: lab.NewCA("Fortinet Untrusted CA").Leaf(host), keyless: true,
			mode: record.ModeActive, basis: BasisUntrustedName},
		{name: "that too, beside a known key", cert: lab.NewCA("Fortinet Untrusted CA").Leaf(host),
			mode: record.ModeUnclassified, basis: BasisUntrustedName},
		{name: "own pattern", cert: private.Leaf(host), pattern: "priv", mode: record.ModeActive, basis: BasisIssuerName},
		{name: "copied name", cert: lab.NewCA("Example Issuing CA 2").Leaf(host), pattern: "Example",
			mode: record.ModeUnclassified, basis: BasisCopiedName},
		{name: "stapled sub-CA", cert: &stapled, mode: record.ModeUnclassified, basis: BasisUnknownIssuer},
		{name: "unknown", cert: private.Leaf(host), mode: record.ModeUnclassified, basis: BasisUnknownIssuer},
		{name: "no handshake", cert: &tls.Certificate{}, mode: record.ModeOffline, basis: BasisNoHandshake},
	} {
		o := Defaults()
		o.NGFWPattern = c.pattern
		trust := trust
		if c.keyless {
			trust.DUT = nil
		}
		classifier, err := NewClassifier(o, trust)
		if err != nil {
			t.Fatal(err)
		}
		v := classifier.Classify(chainOf(t, c.cert), host, c.baseline, time.Now())
		if v.Mode != c.mode || v.Basis != c.basis || (v.Err == nil) != c.trusted || v.Persona != c.persona {
			t.Errorf("%s: %+v", c.name, v)
		}
	}
}

func TestBaselineTrustsNoFirewall(t *testing.T) {
	dut := lab.NewCA("Firewall")
	classifier, err := NewClassifier(Defaults(), Trust{DUT: []*x509.Certificate{dut.Cert}, Roots: dut.Pool}.ForBaseline())
	if err != nil {
		t.Fatal(err)
	}
	if v := classifier.Classify(chainOf(t, dut.Leaf("a.test")), "a.test", "", time.Now()); !SignedByDUT(v.Basis) ||
		v.Err == nil {
		t.Errorf("%+v", v)
	}
}

func TestCombine(t *testing.T) {
	for want, modes := range map[record.Mode][]record.Mode{
		record.ModeOffline: {record.ModeOffline},
		record.ModeActive:  {record.ModeOffline, record.ModeActive, record.ModeActive},
		record.ModeMixed:   {record.ModeActive, record.ModeOffline, record.ModeBypass},
	} {
		if got := Combine(modes...); got != want {
			t.Errorf("%v: %s, want %s", modes, got, want)
		}
	}
}

func TestARememberedChainIsStillCheckedForNameAndDate(t *testing.T) {
	ca := lab.NewCA("Origin")
	c, err := NewClassifier(Defaults(), Trust{Roots: ca.Pool})
	if err != nil {
		t.Fatal(err)
	}
	chain, now := []*x509.Certificate{ca.Leaf("*.a.test").Leaf}, time.Now()
	for _, visit := range []struct {
		host string
		at   time.Time
		ok   bool
	}{{"x.a.test", now, true}, {"y.a.test", now, true}, {"b.test", now, false},
		{"x.a.test", now.AddDate(1, 0, 0), false}, {"x.a.test", now.AddDate(-1, 0, 0), false}} {
		if v := c.Classify(chain, visit.host, "", visit.at); (v.Err == nil) != visit.ok {
			t.Errorf("%v: %v", visit, v.Err)
		}
	}
}

func TestAnIssuerInAnotherEncodingIsTheSameCA(t *testing.T) {
	dut := lab.NewCA("Firewall")
	configured := *dut.Cert
	dut.Cert.RawSubject = bytes.Replace(dut.Cert.RawSubject, []byte("\x13\x08Firewall"), []byte("\x0c\x08Firewall"), 1)
	c, err := NewClassifier(Defaults(), Trust{DUT: []*x509.Certificate{&configured}, Roots: x509.NewCertPool})
	if err != nil {
		t.Fatal(err)
	}
	leaf := dut.Leaf("a.test").Leaf
	v := c.Classify([]*x509.Certificate{leaf}, "a.test", "", time.Now())
	if bytes.Equal(leaf.RawIssuer, configured.RawSubject) || v.Basis != BasisDUTCA || v.Err != nil {
		t.Errorf("%+v", v)
	}
}
