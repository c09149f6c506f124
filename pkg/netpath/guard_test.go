package netpath

import (
	"net/netip"
	"testing"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 100) }

func prefixes(texts ...string) (all []netip.Prefix) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func TestJudge(t *testing.T) {
	policy := DefaultPolicy()
	policy.AllowNets = prefixes("10.1.0.0/16", "200.130.0.0/16", "::ffff:172.16.0.0/120")
	for want, addrs := range map[AddressClass][]string{
		Public:  {"93.184.216.34", "200.131.0.1", "2606:4700::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"},
		Allowed: {"10.1.2.3", "::ffff:10.1.2.3", "64:ff9b::a01:203", "172.16.0.9"},
		NotPublic: {
			"10.2.0.1", "127.0.0.1", "0.0.0.0", "0.1.2.3", "100.64.0.1", "169.254.169.254", "168.63.129.16", "198.18.0.1",
			"192.0.0.192", "240.0.0.1", "224.0.0.1", "::", "::1", "fe80::1%eth0", "fd00:ec2::254", "::ffff:10.0.0.1",
			"64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1", "2001:db8::1", "3fff::1",
		},
		Persona: {"200.130.0.1", "::ffff:200.130.9.9", "64:ff9b::c882:101", "64:ff9b:1::c882:101", "2002:c882:101::",
			"::200.130.0.1"},
	} {
		for _, addr := range addrs {
			if got := policy.Judge(netip.MustParseAddr(addr)); got != want {
				t.Errorf("%s: class %d, want %d", addr, got, want)
			}
		}
	}
}

func TestNoFormOrAllowanceHidesAPersona(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v4 := netip.AddrFrom4([4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address")))
		policy := Policy{
			PersonaPrefixes: []netip.Prefix{netip.PrefixFrom(v4, rapid.IntRange(0, 32).Draw(t, "bits"))},
			AllowNets:       prefixes("0.0.0.0/0", "::/0"),
		}
		for _, form := range []string{"", "::ffff:", "64:ff9b::"} {
			addr := netip.MustParseAddr(form + v4.String())
			if policy.Judge(addr) != Persona || (Policy{}).Judge(addr) != (Policy{}).Judge(v4) {
				t.Fatalf("%s is judged unlike %s", addr, v4)
			}
		}
	})
}

func TestOneBadAddressRefusesTheHost(t *testing.T) {
	public, private, persona := netip.MustParseAddr(
		"93.184.216.34",
	), netip.MustParseAddr(
		"10.0.0.1",
	), netip.MustParseAddr(
		"200.130.0.1",
	)
	if addr, err := DefaultPolicy().check([]netip.Addr{public, private}); addr != private ||
		err.Kind != record.KindAddress {
		t.Errorf("got %s, %v", addr, err)
	}
	if addr, err := DefaultPolicy().check([]netip.Addr{public, private, persona}); addr != persona ||
		err.Kind != record.KindPersona {
		t.Errorf("got %s, %v", addr, err)
	}
}
