// Package lab holds the fixtures for tests, demos and benchmarks: a loopback internet that needs
// no root, and a harness for real servers in a sealed namespace. It is never linked into pure.
//
// A fixture that cannot start panics: there is nothing for its caller to do about it.
package lab

import (
	"crypto"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
)

// Internet is a resolver that sends every name to one origin, and two ways to reach that origin.
type Internet struct {
	Resolver *Resolver
	Origin   *Origin
	DUT      *Proxy // re-signs by default
	Egress   *Proxy // a clean way out that touches nothing

	Dir      string // holds the files below
	OriginCA string // for --ca-file
	DUTCA    string // for --dut-ca
}

// Start starts an internet on free loopback ports and writes its CA files into dir.
// Without root its origin cannot have ports 80 and 443: either put the port in the URL
// (Origin.URL), or go through a proxy, which maps those ports to the origin's.
func Start(dir string) *Internet {
	return start(dir, "127.0.0.1:0", "127.0.0.1:0", "127.0.0.1:0", newKey())
}

func start(dir, dnsAddr, tlsAddr, plainAddr string, dutKey crypto.Signer) *Internet {
	n := &Internet{Dir: dir, Origin: StartOrigin(tlsAddr, plainAddr)}
	n.Resolver = StartResolver(dnsAddr, netip.MustParseAddrPort(n.Origin.Addr).Addr())
	n.DUT = StartProxy(n.Origin, newCA("Lab Inspection CA", nil, dutKey))
	n.Egress = StartProxy(n.Origin, n.DUT.CA)
	n.Egress.Set("*", Rule{Action: Bypass})
	n.OriginCA = WriteFile(dir, "origin-ca.pem", string(n.Origin.CA.PEM()))
	n.DUTCA = WriteFile(dir, "dut-ca.pem", string(n.DUT.CA.PEM()))
	return n
}

// Config returns the pure.yaml for this internet, with the given proxies; either may be empty.
func (n *Internet) Config(egressProxy, dutProxy string) string {
	return fmt.Sprintf(`allow_nets: [127.0.0.0/8]
ca_file: %q
egress: {proxy: %q, resolver: %q}
dut: {proxy: %q, resolver: %[3]q, ca: %[5]q}
`, n.OriginCA, egressProxy, n.Resolver.Addr, dutProxy, n.DUTCA)
}

// Close stops every server.
func (n *Internet) Close() {
	n.DUT.Close()
	n.Egress.Close()
	n.Origin.Close()
	n.Resolver.Close()
}

// WriteFile writes a file that servers running as other users can read, and returns its path.
func WriteFile(dir, name, text string) string {
	path := filepath.Join(dir, name)
	check(os.WriteFile(path, []byte(text), 0o644))
	return path
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("lab: %w", err))
	}
}

func second[T any](_ T, err error) error { return err }
