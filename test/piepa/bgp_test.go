//go:build lab

package piepa

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestGoBGPKeepsEveryLocalPath(t *testing.T) {
	b := newBench(t).withRouters("frr", "gobgp")
	b.gobgp.Do("global rib add 198.51.100.64/26 identifier 1 med 10")
	b.gobgp.Do("global rib add 198.51.100.64/26 identifier 2 med 20 local-pref 90")
	b.gobgp.Do("global rib add 198.51.100.0/24")
	b.awaitRoutes(5)
	table := b.gobgp.Routes
	local := func() []string {
		return slices.DeleteFunc(table(), func(r string) bool { return strings.Contains(r, " 10.99.") })
	}
	was := local()
	b.ready(0).says(0, apply, "routes withdrawn 5")
	b.isolated()
	b.Run(0, restore)
	b.asBefore("after restore")
	if now := local(); !slices.Equal(now, was) || len(was) != 6 {
		t.Errorf("its table is\n%q\nand it was\n%q", now, was)
	}

	// A daemon that is down has withdrawn nothing, and a restarted one gets its paths from the journal.
	b.Run(0, apply)
	b.gobgp.Close()
	b.says(5, status, "cannot be proven")
	b.says(4, restore, "gobgp-1/198.51.100.0/24")
	b.gobgp.Start().Do("global rib add 203.0.113.0/25")
	b.Run(0, restore)
	b.soonAsBefore()

	// Killed, it leaves its routes at the peer.
	b.gobgp.Close()
	b.says(1, apply, "router gobgp-1")
}

func TestGoBGPPolicies(t *testing.T) {
	b := newBench(t).withRouters("gobgp", "gobgp").ready(0)
	for _, line := range []string{
		"prefix add p 198.51.100.0/24 24..32", "statement add s", "statement s add condition prefix p",
		"statement s add action reject", "add no s",
	} {
		b.gobgp.Do("policy " + line)
	}

	// Under an import policy AddPath succeeds, and adds nothing.
	b.Run(0, apply)
	b.gobgp.Do("global policy import add no")
	b.says(4, restore, "198.51.100.0/26: the router accepted it, and does not show it")
	b.gobgp.Do("global policy import del no")
	b.Run(0, restore)
	b.asBefore("after the import policy")

	// Under an export policy the router shows nothing as sent while the peer holds the route.
	b.gobgp.Do("global policy export add no")
	if r := b.Try(apply + " --wait 2s"); r.Code == 0 {
		b.isolated()
	} else {
		b.holds(r.Stderr, "witness/198.51.100.0/26: the witness holds it")
	}
}

func TestRoutesThatCannotBeWithdrawn(t *testing.T) {
	b := newBench(t).withRouters("gobgp", "gobgp").ready(0)
	b.says(3, "PURE_PERSONA_PREFIXES=200.130.0.0/16 "+apply, "no router announces anything")

	b.gobgp.Do("global rib add 198.51.0.0/16")
	b.says(3, apply, "gobgp-1/198.51.0.0/16", "allow_covers")
	b.bgp = "allow_covers: [198.51.0.0/16], "
	b.awaitRoutes(4)
	b.ready(0).says(0, apply, "covering-routes-allowed")
	b.holds(b.state(), "198.51.0.0/16")
	b.Run(0, restore)

	// A peering that is down may hide stale routes, unless it is shut down or ignored.
	node := lab.NewNode(t)
	b.gobgp.Do("neighbor add " + node.Addr + " as 65005")
	b.says(3, apply, "peer/"+node.Addr+": the peering is down")
	plain := b.routers[0]
	b.routers[0] = strings.Replace(plain, "}", ", ignore_peers: ["+node.Addr+"]}", 1)
	b.write().says(0, apply+" --dry-run", "peers-ignored")
	b.routers[0] = plain
	b.write()

	// A learned route is refused up front, or shows once the local one that hid it has gone.
	b.gobgp.Do("neighbor del " + node.Addr)
	injector := startGoBGP(t, node, 65005, lab.Neighbor{Addr: b.gobgp.Addr, AS: b.gobgp.AS, Port: -1})
	b.gobgp.Do("neighbor add " + node.Addr + " as 65005")
	injector.Do("global rib add 198.51.100.192/26")
	b.awaitRoutes(5)
	b.says(3, apply, "gobgp-1/198.51.100.192/26: it is learned")
	injector.Do("global rib add 198.51.100.0/26")
	injector.Do("global rib del 198.51.100.192/26")
	b.awaitRoutes(4)
	b.witness = ""
	b.write().says(1, apply+" --wait 1s", "198.51.100.0/26: it is sent to")
	b.soonAsBefore()

	// With its source in the config it goes, and comes back as no local copy.
	b.routers = append(b.routers, gobgpRouter(injector))
	was := b.gobgp.Routes()
	b.write().says(0, apply, "withdrawn locally")
	b.awaitRoutes(2)
	b.Run(0, restore)
	b.soonAsBefore()
	b.await("the learned route", func() bool { return slices.Equal(b.gobgp.Routes(), was) })
}

func TestOnlyTheWitnessShowsALostWithdrawal(t *testing.T) {
	b := newBench(t).withRouters("gobgp", "gobgp").ready(0)
	nft := strings.Join(b.gobgp.Prefix, " ") + " nft "
	b.Run(
		0,
		nft+"'add table ip t; add chain ip t out { type filter hook output priority 0; }; "+
			"add rule ip t out tcp dport 179 drop'",
	)
	b.says(1, apply+" --wait 1s", "witness/198.51.100.0/26: the witness holds it")
	b.Run(0, nft+"delete table ip t")
	b.soonAsBefore()

	b.witness = gobgpRouter(startGoBGP(t, lab.NewNode(t), 65009))
	b.write().says(3, apply, "the witness holds no persona route")
}

func TestGoBGPOverTLS(t *testing.T) {
	b, node, ca := newBench(t), lab.NewNode(t), lab.NewCA("API")
	cert := ca.Issue("api", func(c *x509.Certificate) {
		c.IPAddresses, c.ExtKeyUsage = []net.IP{
			net.ParseIP(node.Addr),
		}, []x509.ExtKeyUsage{
			x509.ExtKeyUsageServerAuth,
			x509.ExtKeyUsageClientAuth,
		}
	})
	key, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	g := (&lab.GoBGP{Dir: b.Dir, AS: 65001, Addr: node.Addr, API: node.Addr + ":50051", Prefix: node.In(), Flags: []string{
		"--tls", "--tls-client-ca-file", b.file("ca.pem", string(ca.PEM())),
		"--tls-cert-file", b.file("cert.pem",
			string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}))),
		"--tls-key-file", b.file("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	}}).Start()
	t.Cleanup(g.Close)
	cli := fmt.Sprintf(
		"%s --target %s --tls --tls-ca-file ca.pem --tls-client-cert-file cert.pem --tls-client-key-file key.pem global rib ",
		lab.GoTool("gobgp"), g.API)
	b.await("the route", func() bool { return b.Try(cli+"add 198.51.100.0/24").Code == 0 })
	b.routers = []string{fmt.Sprintf("{kind: gobgp, address: %q, ca: ca.pem}", g.API)}
	b.write().says(1, apply, "router gobgp-1")
	b.routers[0] = strings.Replace(b.routers[0], "}", ", cert_file: cert.pem, key_file: key.pem}", 1)
	b.write().Run(0, apply+" && ! "+cli+"| grep 198.51 && "+restore+" && "+cli+"| grep 198.51")
}

func TestFRRStatements(t *testing.T) {
	b := newBench(t).withRouters("gobgp", "frr")
	b.frr.BGP("aggregate-address 198.51.100.0/24 summary-only", "network 198.51.100.0/27")
	b.frr.Do("configure terminal", "router bgp 65001 vrf blue", "network 198.51.100.64/27")
	b.await("the aggregate", func() bool {
		routes := b.upstream.Routes()
		return len(routes) == 3 && strings.HasPrefix(routes[0], "198.51.100.0/24")
	})
	// Like the real one, this ssh gives its arguments to a shell. It notes what is changed.
	b.file("ssh", `shift; case "$*" in *configure*) echo "$*" >>changes;; esac; echo 'Welcome to r1'; exec sh -c "$*"`)
	b.routers[0] = fmt.Sprintf("{kind: frr, command: [sh, ./ssh, r1, %s]}", strings.Join(b.frr.Vtysh, ", "))
	config := b.frr.Do("show running-config")
	b.ready(0).says(0, apply, "routes withdrawn 5")
	b.isolated()
	if strings.Contains(b.frr.Do("show running-config"), "198.51.100") {
		t.Error("a statement is left")
	}
	b.Run(0, restore)
	b.soonAsBefore()
	if now := b.frr.Do("show running-config"); now != config {
		t.Errorf("its config is\n%s\nand it was\n%s", now, config)
	}
	// No more-specific is ever released, and nothing is saved.
	changes := b.Read("changes")
	order := []int{strings.Index(changes, "no network 198.51.100.128/26"), strings.Index(changes, "no aggregate-address"),
		strings.Index(changes, "summary-only"), strings.Index(changes, "route-map TAG")}
	if !slices.IsSorted(order) || order[0] < 0 || strings.Contains(changes, "write") {
		t.Errorf("it was sent\n%s", changes)
	}

	// One line that FRR refuses holds up no other.
	b.Run(0, apply)
	b.Run(0, "sed -i 's/route-map TAG/route-map/' state/pure/piepa.json")
	b.says(4, restore, "frr-1/198.51.100.128/26")
	b.holds(b.frr.Do("show running-config"), "198.51.100.0/27", "198.51.100.64/27", "summary-only", "2001:db8:100:2::/64")
	b.Run(0, "sed -i 's/ route-map\"/ route-map TAG\"/' state/pure/piepa.json && "+restore)
	b.soonAsBefore()
}

func TestRestoreWaitsUntilThePeersAreSentTheRoutes(t *testing.T) {
	b := newBench(t).withRouters("gobgp", "frr")
	peer, node := b.upstream.(*lab.GoBGP).Addr, lab.NewNode(t)
	injector := startGoBGP(t, node, 65005, lab.Neighbor{Addr: b.frr.Addr, AS: b.frr.AS})
	b.frr.BGP("neighbor "+node.Addr+" remote-as 65005", "neighbor "+node.Addr+" passive")
	injector.Do("global rib add 198.51.100.192/26")
	b.awaitRoutes(4)
	b.routers, b.witness = append(b.routers, gobgpRouter(injector)), ""
	b.ready(0).says(0, apply, "routes withdrawn 3")

	b.frr.Do("configure terminal", "ip prefix-list OUT deny 198.51.100.0/24 le 32", "ip prefix-list OUT permit any")
	b.frr.BGP("neighbor " + peer + " prefix-list OUT out")
	b.says(4, restore+" --wait 2s", "frr-1/198.51.100.128/26: it is not sent to "+peer,
		"frr-1/198.51.100.192/26/relayed: it is not sent to "+peer)
	if strings.Contains(b.state(), "198.51.100.") {
		t.Errorf("the peer has\n%s", b.state())
	}
	b.frr.BGP("no neighbor " + peer + " prefix-list OUT out")
	b.Run(0, restore)
	b.soonAsBefore()
}

func TestFRRRefusals(t *testing.T) {
	b := newBench(t).withRouters("gobgp", "frr").ready(0)
	peer := b.upstream.(*lab.GoBGP).Addr
	refuses := func(words string) {
		t.Helper()
		b.await(words, func() bool { return strings.Contains(b.Try(apply+" --dry-run").Stderr, words) })
		b.says(3, apply, words)
	}
	b.frr.BGP("neighbor " + peer + " default-originate")
	refuses("frr-1/0.0.0.0/0")
	b.frr.BGP("no neighbor "+peer+" default-originate", "neighbor 10.99.200.1 remote-as 3")
	refuses("peer/10.99.200.1: the peering is down")
	b.frr.BGP("neighbor 10.99.200.1 shutdown", "redistribute kernel")
	b.Run(0, "ip -n "+b.frr.Name+" route add 198.51.100.192/26 via 10.99.255.1")
	refuses("frr-1/198.51.100.192/26: it is learned or redistributed")

	// Hidden by an aggregate, it would be released.
	b.frr.BGP("aggregate-address 198.51.100.0/24 summary-only")
	b.await("the aggregate", func() bool { return !strings.Contains(b.state(), "198.51.100.192") })
	refuses("frr-1/198.51.100.192/26: it is learned or redistributed")

	b.frr.BGPD.Kill()
	b.says(1, apply, "router frr-1")
	if b.journal().Exists() {
		t.Error("there is a journal")
	}
}

func vyosBench(t *testing.T, version string) (*bench, *lab.VyOS) {
	b, up, node := newBench(t), lab.NewNode(t), lab.NewNode(t)
	upstream := lab.StartFRR(t, up, 65000, lab.Neighbor{Addr: node.Addr, AS: 65001, Port: -1})
	b.upstream, b.frr = upstream, lab.StartFRR(t, node, 65001, lab.Neighbor{Addr: up.Addr, AS: 65000})
	b.frr.Do("configure terminal", "route-map TAG permit 10", "set metric 77")
	v, witness := lab.StartVyOS(t, b.frr, version), lab.StartVyOS(t, upstream, version)
	v.Set("ipv4-unicast network 198.51.100.0/26 route-map TAG")
	v.Set("ipv4-unicast network 198.51.100.128/26")
	v.Set("ipv4-unicast aggregate-address 198.51.100.128/25 summary-only")
	v.Set("ipv4-unicast network 203.0.113.0/24")
	v.Set("ipv6-unicast network 2001:db8:100::/48")
	b.await("the routes", func() bool {
		state := b.state()
		return len(b.upstream.Routes()) == 4 && strings.Contains(state, "128/25") && strings.Contains(state, ",77,")
	})
	b.Env = append(b.Env, "VYOS_KEY="+lab.VyOSKey)
	b.file("key", lab.VyOSKey+"\r\n")
	b.file("vyos.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: witness.Certificate().Raw})))
	b.routers = []string{
		fmt.Sprintf("{kind: vyos, url: %q, key_env: VYOS_KEY, pin: '%X'}", v.URL, sha256.Sum256(v.Certificate().Raw)),
	}
	b.witness = fmt.Sprintf("{kind: vyos, url: %q, key_file: key, ca: vyos.pem}", witness.URL)
	return b.ready(0), v
}

func TestVyOSStandIn(t *testing.T) {
	t.Parallel()
	for _, version := range lab.VyOSVersions {
		t.Run(version, func(t *testing.T) {
			b, v := vyosBench(t, version)
			b.says(1, "VYOS_KEY=wrong "+apply, "401", "Valid API key is required")
			b.says(1, "sed \"s/pin: '/pin: '00/\" pure.yaml >bad.yaml; "+apply+" --config bad.yaml", "not the pin")
			b.says(1, "sed 's/, ca: vyos.pem//' pure.yaml >bad.yaml; "+apply+" --config bad.yaml", "certificate")

			was, commits := v.State()
			b.says(0, apply, "routes withdrawn 4", "gone at the witness 3")
			b.isolated()
			b.Run(1, "grep -r "+lab.VyOSKey+" state")
			b.Run(0, restore)
			b.soonAsBefore()
			if now, n := v.State(); !maps.EqualFunc(now, was, slices.Equal) || n != commits+2 {
				t.Errorf("after %d commits it has %v, and it had %v", n-commits, now, was)
			}

			// Only the table of what a peer is sent shows these two.
			b.witness = ""
			v.Set("ipv4-unicast network 198.51.0.0/16")
			b.frr.BGP("redistribute kernel")
			b.Run(0, "ip -n "+b.frr.Name+" route add 198.51.100.64/26 via 10.99.255.1")
			b.awaitRoutes(6)
			b.write().says(3, apply, "vyos-1/198.51.0.0/16: sent to", "vyos-1/198.51.100.64/26: it is learned")
		})
	}
}

func TestVyOSCommitThatOutlivesItsCaller(t *testing.T) {
	b, v := vyosBench(t, "1.4")
	begun, proceed := make(chan struct{}), make(chan struct{})
	v.BeforeCommit = sync.OnceFunc(func() {
		close(begun)
		<-proceed
	})
	pure := b.start(apply)
	<-begun
	_ = syscall.Kill(pure.pid, syscall.SIGKILL)
	pure.wait()
	was, commits := v.State()
	second := b.start(restore)
	b.await("the restore", func() bool { return b.journal().Get("phase").Str != "applying" })
	b.Run(0, "sleep 1") // it reads a router that looks untouched
	close(proceed)
	if second.wait() != 0 {
		t.Fatal(b.Read(second.log))
	}
	if now, n := v.State(); !maps.EqualFunc(now, was, slices.Equal) || n != commits+2 {
		t.Errorf("after %d commits it has %v, and it had %v", n-commits, now, was)
	}
	b.soonAsBefore()
}
