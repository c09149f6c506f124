//go:build lab

package capacity

import (
	"net/netip"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestAPACFileSendsTheLoadThroughItsProxy(t *testing.T) {
	n, sh := start(t)
	relay := wide(t, n)
	lab.WriteFile(sh.Dir, "office.pac",
		`function FindProxyForURL(url, host) { return "PROXY `+strings.TrimPrefix(relay.URL, "http://")+`"; }`)
	res := measured(t, sh, 0, capacity+"--start-rate 8 --max-rate 8 --pac office.pac 2>said")
	lab.Says(t, sh.Read("said"), "through a relay in pure")
	if step := res.Capacity.Steps[0]; !res.Capacity.Decrypting || step.Connections == 0 ||
		relay.Connections.Load() <= step.Connections {
		t.Errorf("the proxy had %d connections for %+v", relay.Connections.Load(), res.Capacity)
	}
}

func TestTheLoadLeavesFromTheInterface(t *testing.T) {
	n, node, sh := lab.StartSealed(t), lab.NewNode(t), lab.NewShell(t, "")
	n.Resolver.SetDefault(netip.MustParseAddr(node.Addr))
	origin := node.In(lab.Binary(t), "origin", "--listen", node.Addr, "--domain", lab.PureOriginDomain,
		"--state", lab.Dir(t), "--ca-out", sh.Dir+"/ca.pem")
	lab.StartDaemon(t, origin[0], origin[1:]...)
	sh.Run(0, "curl -s --retry 30 --retry-delay 1 --retry-all-errors http://sound."+lab.PureOriginDomain+"/")
	// The usual route to the origin leads nowhere. Only the interface and its address reach it.
	sh.Run(0, "ip link add name dead0 up type veth peer name dead1 && ip link set dead1 up && "+
		"ip address add 10.77.0.9/32 dev dead0 && ip route add "+node.Addr+" dev dead0 && "+
		"ip route add "+node.Addr+" dev bench table 77 && ip rule add from 10.99.255.1 table 77")
	sh.Run(28, "curl -s -m 0.3 http://sound."+lab.PureOriginDomain+"/")
	res := measured(t, sh, 5, capacity+"--start-rate 8 --max-rate 8 --interface bench")
	if step := res.Capacity.Steps[0]; step.Connections == 0 || step.Failed > 0 {
		t.Errorf("%+v", step)
	}
}
