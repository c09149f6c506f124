//go:build lab

package ownpath

import (
	"net/http"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"

	"pure.example/pure/internal/lab"
)

// unreachableIsIntended is the rule that a failed path must not satisfy.
const unreachableIsIntended = "expect: [{host: h30.bulk.test, outcome: unreachable}]\n"

const hosts = "seq -f h%g.bulk.test 40 | "

func TestResolver(t *testing.T) {
	n := lab.StartSealed(t)
	live := " --timeout 1s --resolver " + lab.StartUnbound(t, "", "")
	sh := lab.NewShell(t, n.Config("", n.DUT.URL)+unreachableIsIntended)
	gives(t, sh, hosts+"pure pvi"+live+" | tee base.ndjson", 40, good)

	// Names that fail on a live resolver end no run.
	gives(t, sh, "printf 'a.bulk.test\\nrefused.test\\ndrop.test\\n' | pure pvi"+live, 1, good)
	gives(t, sh, "echo drop.test | pure pvi"+live, 1, `"kind":"timeout","phase":"dns"`)

	for cause, resolver := range map[string]string{
		"refused": "127.0.0.1:1",
		"REFUSED": lab.StartUnbound(t, "", `  local-zone: "invalid." always_refuse
  local-zone: "h30.bulk.test." always_refuse`),
	} {
		flags := " --timeout 300ms --resolver " + resolver
		for _, stage := range []string{"pvi", "pvp"} {
			fails(t, sh, "grep h30 base.ndjson | pure "+stage+flags, resolver+" answers for no name", cause)
		}
	}
	// Unbound is alive, and has no way out to any other zone.
	fails(t, sh, "seq -f h%g.elsewhere.test 20 | pure pvi"+live, "the resolver failed for 20 hosts")
	gives(t, sh, "pure catalog | grep 'h[0-9]*.bulk.test'", 40, good)
}

func TestResolverDiesMidway(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	for _, resolver := range []string{"", " --resolver="} { // the config's, and the machine's
		midway(n, "h10.bulk.test", func() { n.Resolver.Fail("*", lab.Silence) })
		fails(t, sh, hosts+"pure pvi --concurrency 2 --timeout 500ms"+resolver, "resolver.* answers for no name")
		n.Resolver.Fail("*", dns.RcodeSuccess)

		midway(n, "h10.bulk.test", func() {
			n.Resolver.Fail("*", dns.RcodeServerFailure)
			time.AfterFunc(time.Second, func() { n.Resolver.Fail("*", dns.RcodeSuccess) })
		})
		gives(t, sh, hosts+"pure pvi --concurrency 2"+resolver, 40, good)
	}
}

func TestProxyDiesMidway(t *testing.T) {
	n := lab.StartSealed(t)
	squid := lab.StartSquid(t, n, "")
	sh := lab.NewShell(t, n.Config("", lab.SquidURL))
	sh.Run(0, hosts+"pure pvi --save base.ndjson")
	gives(t, sh, "pure pvp base.ndjson", 40, ok)
	signal := func(s syscall.Signal) { _ = squid.Process.Signal(s) }

	// One that stalls for longer than a timeout is waited for.
	midway(n, "h10.bulk.test", func() {
		signal(syscall.SIGSTOP)
		time.AfterFunc(7*time.Second, func() { signal(syscall.SIGCONT) })
	})
	gives(t, sh, "pure pvp base.ndjson --timeout 2s", 40, ok)

	lab.WriteFile(sh.Dir, "pure.yaml", sh.Read("pure.yaml")+unreachableIsIntended)
	midway(n, "h10.bulk.test", func() { signal(syscall.SIGSTOP) })
	fails(t, sh, "pure pvp base.ndjson --timeout 1s", "the proxy "+lab.SquidURL+` has stopped answering \(timeout\)`)
	signal(syscall.SIGCONT)

	midway(n, "h10.bulk.test", squid.Kill)
	fails(t, sh, "pure pvp base.ndjson --timeout 1s", "the proxy "+lab.SquidURL+` has stopped answering \(refused\)`)
}

func TestEgressProxyHasNoWayOut(t *testing.T) {
	n := lab.StartSealed(t)
	lab.StartSquid(t, n, "ssl_bump splice all")
	sh := lab.NewShell(t, n.Config(lab.SquidURL, ""))
	const pvi = "seq -f http://h%g.test/ 8 | pure pvi"
	gives(t, sh, pvi, 8, good)
	lab.Filter(t, "ip daddr "+lab.SealedOrigin+" tcp dport 80 reject with tcp reset")
	fails(t, sh, pvi, `none of 8 hosts answered \(ERR_CONNECT_FAIL\)`)
}

// slowly makes the hosts keep many visits in flight.
func slowly(t *testing.T, n *lab.Internet, names ...string) {
	t.Helper()
	lab.StartHTTP3(t, n.Origin)
	for _, name := range names {
		n.Origin.Handle(name, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(200 * time.Millisecond)
			w.Header().Set("Alt-Svc", `h3=":443"`) // so that a visit needs a UDP socket too
			lab.Page(w, http.StatusOK, "Welcome to "+name)
		})
	}
}

func TestFewFiles(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	slowly(t, n, strings.Fields(sh.Run(0, "seq -f h%g.test 200 | tee urls.txt").Stdout)...)
	for _, flags := range []string{"", "--resolver=", "--proxy " + n.Egress.URL} {
		gives(t, sh, "ulimit -n 48; pure pvi urls.txt "+flags, 200, good)
	}
}

// usePorts leaves the namespace so many local ports.
func usePorts(t *testing.T, ports string) {
	t.Helper()
	const setting = "/proc/sys/net/ipv4/ip_local_port_range"
	before := lab.Run(t, "cat", setting)
	if err := os.WriteFile(setting, []byte(ports), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.WriteFile(setting, []byte(before), 0o600) })
}

func TestFewPorts(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	slowly(t, n, strings.Fields(sh.Run(0, "seq -f h%g.test 200 | tee urls.txt").Stdout)...)
	usePorts(t, "20000 20019")
	gives(t, sh, "pure pvi urls.txt", 200, good)

	// The resolver's listener takes the only port.
	holder := lab.StartResolver("0.0.0.0:20100", netip.MustParseAddr(lab.SealedOrigin))
	defer holder.Close()
	usePorts(t, "20100 20100")
	fails(t, sh, "pure pvi urls.txt --timeout 300ms", "no local port is free")
}

func TestRouteOrInterfaceGoes(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	const pvi = hosts + "pure pvi --concurrency 2 --timeout 500ms --allow-net 10.77.0.0/16"
	sh.Run(0, "ip link add name side0 type veth peer name side1 && ip addr add 10.77.0.1/32 dev lo")
	t.Cleanup(func() { sh.Run(0, "ip link del side0") })
	origin := lab.StartOrigin("10.77.0.1:443", "10.77.0.1:80")
	defer origin.Close()
	lab.WriteFile(n.Dir, "origin-ca.pem", string(origin.CA.PEM()))
	n.Resolver.SetDefault(netip.MustParseAddr("10.77.0.1"))

	// One address without a route is that URL's failure, and marked as ours.
	n.Resolver.Set("h40.bulk.test", "A 10.77.9.9")
	gives(t, sh, pvi+" | tee base.ndjson", 39, good)
	lab.Says(t, sh.Read("base.ndjson"), "this machine has no route to the address")

	fails(t, sh, pvi+" --interface side0", "the interface side0 is down or gone")

	midway(&lab.Internet{Origin: origin}, "h10.bulk.test", func() { sh.Try("ip addr del 10.77.0.1/32 dev lo") })
	fails(t, sh, pvi, "the network is down", "no route")
	fails(t, sh, pvi, "own path failed for 40 hosts", "no route")
}

func TestUplinkGoesSilent(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	n.Resolver.Set("h40.bulk.test", "A 127.0.10.98")
	lab.Filter(t, "ip daddr 127.0.10.98 drop")
	const pvi = hosts + "pure pvi --concurrency 1 --timeout 500ms"
	gives(t, sh, pvi, 1, `"kind":"timeout","phase":"connect"`)

	n.Origin.Handle("h39.bulk.test", func(w http.ResponseWriter, _ *http.Request) {
		sh.Try(`nft 'add table ip uplink; add chain ip uplink out { type filter hook output priority 0; };
			add rule ip uplink out tcp dport 443 tcp flags syn drop'`)
		lab.Page(w, http.StatusOK, "The last page")
	})
	t.Cleanup(func() { sh.Run(0, "nft delete table ip uplink") })
	fails(t, sh, pvi, "the network is down", "timeout")
}
