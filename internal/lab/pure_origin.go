package lab

import (
	"net/netip"
	"testing"
)

// Where StartPureOrigin serves.
const (
	PureOriginAddress = "127.0.10.30"
	PureOriginDomain  = "origin.test"
)

// StartPureOrigin runs pure origin on an address to which every name then resolves. It signs with the
// CA that the inspectors trust.
func StartPureOrigin(t testing.TB, n *Internet, address, token string) *Daemon {
	t.Helper()
	n.Resolver.SetDefault(netip.MustParseAddr(address))
	d := StartDaemon(t, "env", "PURE_ORIGIN_TOKEN="+token, Binary(t), "origin", "--listen", address,
		"--domain", PureOriginDomain, "--state", Dir(t),
		"--ca", n.OriginCA, "--ca-key", WriteFile(n.Dir, "origin.key", string(n.Origin.CA.KeyPEM())))
	WaitFor(t, "the origin", func() error { return listening(address + ":443") })
	return d
}
