package piepa

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/fault"
)

var personas = []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}

func resolvers(t *testing.T, edit func(*Options)) (n *DNSCheck, external, internal *lab.Resolver) {
	clear := netip.MustParseAddr("192.0.2.1")
	external, internal = lab.StartResolver("127.0.0.1:0", clear), lab.StartResolver("127.0.0.1:0", clear)
	t.Cleanup(external.Close)
	t.Cleanup(internal.Close)
	o := Defaults()
	o.DNS.External, o.DNS.Internal = []string{external.Addr}, []string{internal.Addr}
	edit(&o)
	n, err := NewDNSCheck(o, personas, func(host string) bool { return strings.HasSuffix(host, ".corp") })
	if err != nil {
		t.Fatal(err)
	}
	return n, external, internal
}

func targets(hosts ...string) (all []Target) {
	for _, host := range hosts {
		all = append(all, Target{Host: host})
	}
	return all
}

func TestInternalNamesAndAddressesStayOutOfDNS(t *testing.T) {
	n, external, internal := resolvers(t, func(*Options) {})
	external.Set("leaks.test", "CNAME secret.corp.")
	v, err := n.Check(t.Context(), targets("a.test", "b.test", "wiki.corp", "leaks.test", "192.0.2.7", "0xc0000207"))
	if err != nil || len(v.Clear) != 5 || v.Unusable[0].Item != "leaks.test" {
		t.Fatalf("%+v, %v", v, err)
	}
	if slices.ContainsFunc(external.Asked(), func(name string) bool { return !strings.HasSuffix(name, ".test") }) {
		t.Errorf("the external resolver learnt %v", external.Asked())
	}
	if !slices.Contains(internal.Asked(), "wiki.corp") {
		t.Errorf("the internal resolver was asked %v", internal.Asked())
	}

	n, _, _ = resolvers(t, func(o *Options) { o.DNS.Internal = nil })
	if v, _ := n.Check(t.Context(), targets("a.test", "wiki.corp")); len(v.Unusable) != 1 {
		t.Errorf("a name that nobody was asked for passed: %+v", v)
	}
}

func TestAnswersThatAreNotWhole(t *testing.T) {
	n, external, _ := resolvers(t, func(*Options) {})
	external.Set("loop.test", "CNAME loop.test.")
	external.Fail("fails.test", dns.RcodeServerFailure)
	external.Set("service.test", "A 192.0.2.1", "HTTPS 0 fails.test.") // its address is clear, and its target unknown
	hosts := targets("loop.test", "fails.test", "service.test", strings.Repeat("x", 64)+".test", "not a host")
	v, err := n.Check(t.Context(), append(targets("a.test", "b.test", "c.test", "d.test"), hosts...))
	if err != nil || len(v.Clear) != 4 || len(v.Unusable) != len(hosts) {
		t.Errorf("%+v, %v", v, err)
	}
}

func TestADeadResolverIsNotAskedForEveryHost(t *testing.T) {
	n, external, _ := resolvers(t, func(o *Options) { o.DNS.Internal = nil })
	var hosts []string
	for i := range 2000 {
		hosts = append(hosts, fmt.Sprintf("h%d.test", i))
		external.Fail(hosts[i], dns.RcodeRefused)
	}
	_, err := n.Check(t.Context(), targets(hosts...))
	if refusal, ok := errors.AsType[*fault.Refusal](err); !ok || refusal.Gate != "dns" ||
		slices.Contains(external.Asked(), "h1999.test") {
		t.Errorf("after %d queries: %v", len(external.Asked()), err)
	}
}

func TestRateLimit(t *testing.T) {
	n, _, _ := resolvers(t, func(o *Options) { o.DNS.Rate = 30 })
	began := time.Now()
	if _, err := n.Check(t.Context(), targets("a.test", "b.test", "c.test", "d.test")); err != nil ||
		time.Since(began) < 290*time.Millisecond {
		t.Errorf("12 queries in %v: %v", time.Since(began), err)
	}
}

func TestEveryWrappingOfAPersona(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v4 := [4]byte{198, 51, rapid.ByteRange(99, 101).Draw(t, "net"), rapid.Byte().Draw(t, "host")}
		bits := rapid.SampledFrom([]int{32, 40, 48, 56, 64, 96}).Draw(t, "bits")
		controller := netip.PrefixFrom(netip.MustParseAddr("2001:db8::"), bits)
		wrapped, at := controller.Addr().As16(), bits/8
		for _, b := range v4 {
			if at == 8 {
				at++
			}
			wrapped[at], at = b, at+1
		}
		o := Defaults()
		o.DNS.NAT64 = []netip.Prefix{controller}
		n, _ := NewDNSCheck(o, personas, nil)
		mapped := netip.AddrFrom16(netip.AddrFrom4(v4).As16())
		for _, addr := range []netip.Addr{netip.AddrFrom4(v4), mapped, mapped.WithZone("eth0"), netip.AddrFrom16(wrapped)} {
			if n.isPersona(addr) != (v4[2] == 100) {
				t.Fatalf("%v is misjudged", addr)
			}
		}
	})
}
