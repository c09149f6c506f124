package lab

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// FRR is a real zebra and bgpd in a node.
type FRR struct {
	Node
	AS    int
	Vtysh []string // the command that reaches it
	BGPD  *Daemon

	t testing.TB
}

// StartFRR starts a router that peers with the neighbors in both families.
func StartFRR(t testing.TB, node Node, as int, neighbors ...Neighbor) *FRR {
	t.Helper()
	dir := Dir(t)
	WriteFile(dir, "vtysh.conf", "")
	Run(t, "chown", "-R", "frr:frr", dir)
	f := &FRR{Node: node, AS: as, Vtysh: []string{"vtysh", "--vty_socket", dir, "--config_dir", dir}, t: t}
	for _, name := range []string{"zebra", "bgpd"} {
		words := node.In("/usr/lib/frr/"+name, "-f", "/dev/null", "-i", dir+"/"+name+".pid", "-z", dir+"/zserv.api",
			"--vty_socket", dir, "-P", "0", "--log", "stdout")
		f.BGPD = StartDaemon(t, words[0], words[1:]...)
		WaitFor(t, name, func() error { return second(os.Stat(dir + "/" + name + ".vty")) })
	}
	lines := []string{
		"bgp router-id " + node.Addr,
		"no bgp ebgp-requires-policy",
		"no bgp network import-check",
		"bgp graceful-restart",
		"coalesce-time 0",
	}
	for _, n := range neighbors {
		lines = append(lines, fmt.Sprintf("neighbor %s remote-as %d", n.Addr, n.AS), "neighbor "+n.Addr+" timers connect 1",
			"address-family ipv6 unicast", "neighbor "+n.Addr+" activate", "exit-address-family")
		if n.Port < 0 {
			lines = append(lines, "neighbor "+n.Addr+" passive")
		}
	}
	f.BGP(lines...)
	return f
}

// Do runs commands in vtysh.
func (f *FRR) Do(commands ...string) string {
	f.t.Helper()
	return Run(f.t, f.Vtysh[0], slices.Concat(f.Vtysh[1:], []string{"-c", strings.Join(commands, "\n")})...)
}

// BGP adds lines to the router's BGP block.
func (f *FRR) BGP(lines ...string) {
	f.t.Helper()
	f.Do(append([]string{"configure terminal", fmt.Sprint("router bgp ", f.AS)}, lines...)...)
}

// Routes returns a line for each path in the table: its prefix, its peer and its attributes.
func (f *FRR) Routes() (lines []string) {
	f.t.Helper()
	const attributes = "[peer.peerId,aspath.string,origin,metric,locPrf,community.string,largeCommunity.string," +
		"extendedCommunity.string,aggregatorAs,nexthops.#.ip,stale]"
	for _, family := range []string{"ipv4", "ipv6"} {
		gjson.Get(f.Do("show bgp "+family+" unicast json detail"), "routes").ForEach(func(prefix, paths gjson.Result) bool {
			for _, p := range paths.Array() {
				if p.Get("aspath").Exists() {
					lines = append(lines, prefix.Str+" "+p.Get(attributes).Raw)
				}
			}
			return true
		})
	}
	slices.Sort(lines)
	return lines
}
