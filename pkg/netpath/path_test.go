package netpath

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func start(t *testing.T) *lab.Internet {
	n := lab.Start(t.TempDir())
	t.Cleanup(n.Close)
	return n
}

// open returns a path on which 127.0.0.2 and up stand for private addresses and personas, so
// that not even a broken guard could send a packet off this machine.
func open(t *testing.T, o Options, timeout time.Duration) *Path {
	t.Helper()
	policy := Policy{AllowNets: prefixes("127.0.0.1/32", "127.0.1.0/24"), PersonaPrefixes: prefixes("127.0.1.0/24")}
	p, err := New(o, policy, timeout, func(host string) bool { return strings.HasSuffix(host, ".corp") })
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func dial(ctx context.Context, p *Path, n *lab.Internet, host string) string {
	_, port, _ := net.SplitHostPort(n.Origin.Addr)
	conn, err := p.Dial(ctx, net.JoinHostPort(host, port))
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind + "/" + e.Phase
	} else if err != nil {
		return err.Error()
	}
	_ = conn.Close()
	return "ok"
}

func TestDial(t *testing.T) {
	n := start(t)
	many := []string{"A 127.0.0.1"}
	for i := range 100 {
		many = append(many, fmt.Sprintf("A 127.0.1.%d", i))
	}
	n.Resolver.Set("many.test", many...)
	n.Resolver.Set("private.test", "A 127.0.0.1", "A 127.0.0.2")
	n.Resolver.Set("persona.test", "A 127.0.0.1", "AAAA ::ffff:127.0.1.1")
	n.Resolver.Set("alias.test", "CNAME persona.test.")
	n.Resolver.Set("loop.test", "CNAME loop.test.")
	n.Resolver.Set("empty.test", `TXT "no address"`)
	n.Resolver.Fail("gone.test", dns.RcodeNameError)
	n.Resolver.Fail("refused.test", dns.RcodeRefused)
	for _, proxy := range []string{"", n.Egress.URL} {
		p := open(t, Options{Resolver: n.Resolver.Addr, Proxy: proxy}, time.Minute)
		for host, want := range map[string]string{
			"a.test": "ok", "127.0.0.1": "ok", "127.0.0.2": "address/guard", "0x7f.2": "address/guard",
			"2130706434":     "address/guard",
			"a.test\r\nX: y": "address/guard", "private.test": "address/guard", "persona.test": "persona/guard",
			"alias.test": "persona/guard", "many.test": "persona/guard", "Wiki.CORP.": "internal/guard",
			"loop.test": "resolver-error/dns", "empty.test": "no-address/dns", "gone.test": "nxdomain/dns",
			"refused.test": "resolver-error/dns", strings.Repeat("a", 64) + ".test": "nxdomain/dns",
		} {
			if got := dial(t.Context(), p, n, host); got != want {
				t.Errorf("%q by %s: %s, want %s", host, p, got, want)
			}
		}
	}
	if asked := strings.ToLower(strings.Join(n.Resolver.Asked(), " ")); strings.Contains(asked, "corp") ||
		strings.Contains(asked, "0x7f") {
		t.Errorf("the resolver was asked for %s", asked)
	}
}

func TestSilentResolverFailsInItsOwnPhase(t *testing.T) {
	n := start(t)
	n.Resolver.Fail("silent.test", lab.Silence)
	if got := dial(t.Context(), open(t, Options{Resolver: n.Resolver.Addr}, 100*time.Millisecond), n,
		"silent.test"); got != "timeout/dns" {
		t.Error(got)
	}
}

func TestHostIsResolvedOnce(t *testing.T) {
	n := start(t)
	p := open(t, Options{Resolver: n.Resolver.Addr}, time.Minute)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { dial(t.Context(), p, n, "a.test") })
	}
	group.Wait()
	if asked := n.Resolver.Asked(); len(asked) != 2 {
		t.Errorf("asked %v, want one A and one AAAA", asked)
	}
}

func TestHalfAnAnswer(t *testing.T) {
	n := start(t)
	for proxy, want := range map[string]string{"": "ok", n.Egress.URL: "resolver-error/dns"} {
		p := open(t, Options{Proxy: proxy}, time.Minute)
		p.names = newDNSCache(func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, &Error{Kind: record.KindResolver, Phase: record.PhaseDNS}
		})
		if got := dial(t.Context(), p, n, "a.test"); got != want {
			t.Errorf("%s: %s, want %s", p, got, want)
		}
	}
}

func TestResolverProxy(t *testing.T) {
	n := start(t)
	p := open(t, Options{Proxy: n.Egress.URL, Resolver: ResolveByProxy}, time.Minute)
	for host, want := range map[string]string{"a.test": "ok", "127.0.1.1": "persona/guard",
		"wiki.corp": "internal/guard"} {
		if got := dial(t.Context(), p, n, host); got != want {
			t.Errorf("%s: %s, want %s", host, got, want)
		}
	}
	if asked := n.Resolver.Asked(); len(asked) > 0 || !slices.Equal(p.Flags(), []string{FlagAllowNet, FlagResolverProxy}) {
		t.Errorf("asked %v, flags %v", asked, p.Flags())
	}
}

func TestWrongPasswordIsTriedOnce(t *testing.T) {
	for password, rejections := range map[string]int64{"right": 0, "wrong": 1} {
		n := start(t)
		n.DUT.RequireLogin("pure", "right")
		file := lab.WriteFile(n.Dir, "password", password+"\r\n")
		p := open(t, Options{Proxy: n.DUT.URL, Resolver: n.Resolver.Addr, ProxyUser: "pure", ProxyPasswordFile: file},
			time.Minute)
		var group sync.WaitGroup
		for i := range 30 {
			group.Go(func() {
				if got := dial(t.Context(), p, n, fmt.Sprintf("h%d.test", i)); (got == "ok") == (rejections > 0) ||
					strings.Contains(got, password) {
					t.Errorf("%s password: %s", password, got)
				}
			})
		}
		group.Wait()
		if got := n.DUT.Rejected(); got != rejections {
			t.Errorf("%s password: %d rejections, want %d", password, got, rejections)
		}
		if got := n.DUT.Challenged(); got != 1 {
			t.Errorf("%s password: %d requests went without credentials, want 1", password, got)
		}
	}
}

func TestDeadProxyIsNoHostsFault(t *testing.T) {
	n := start(t)
	n.DUT.Close()
	if got := dial(t.Context(), open(t, Options{Proxy: n.DUT.URL, Resolver: n.Resolver.Addr}, time.Minute), n,
		"a.test"); !strings.HasPrefix(got, "cannot reach the proxy") {
		t.Error(got)
	}
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	n := start(t)
	n.DUT.RequireLogin("a", "b")
	t.Setenv("HTTPS_PROXY", n.DUT.URL)
	t.Setenv("ALL_PROXY", n.DUT.URL)
	got := dial(t.Context(), open(t, Options{Resolver: n.Resolver.Addr}, time.Minute), n, "a.test")
	if got != "ok" || n.DUT.Challenged() > 0 {
		t.Error(got)
	}
}

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"holds credentials":             {Proxy: "http://u:hunter2@fw:8080"},
		"not http://HOST:PORT":          {Proxy: "socks5://fw:1080"},
		"set either proxy_password_env": {Proxy: "fw:8080", ProxyUser: "u"},
		"is empty":                      {Proxy: "fw:8080", ProxyUser: "u", ProxyPasswordEnv: "hunter2"},
		"without a user":                {Proxy: "fw:8080", ProxyPasswordEnv: "X"},
		"needs a proxy":                 {Resolver: "proxy"},
		"not HOST:PORT":                 {Resolver: "10.0.0.53:dns"},
		"no network interface":          {Interface: "nonesuch0"},
	} {
		if _, err := New(o, Policy{}, time.Second, nil); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v, want %q", o, err, want)
		}
	}
}

func TestRoots(t *testing.T) {
	dir, ca, host := t.TempDir(), lab.NewCA("Extra"), lab.NewCA("In the host's store")
	t.Setenv("SSL_CERT_FILE", lab.WriteFile(dir, "store.pem", string(host.PEM())))
	pem := string(ca.PEM())
	for name, text := range map[string]string{
		"plain": pem, "der": string(ca.Cert.Raw), "with key": string(ca.KeyPEM()) + pem,
		"windows": "\ufeff" + strings.ReplaceAll(pem, "\n", "\r\n"),
	} {
		roots, err := Roots(lab.WriteFile(dir, "ca", text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_, extraErr := ca.Leaf("a.test").Leaf.Verify(x509.VerifyOptions{Roots: roots()})
		_, hostErr := host.Leaf("a.test").Leaf.Verify(x509.VerifyOptions{Roots: roots()})
		if extraErr != nil || hostErr == nil || roots().Equal(ca.Pool()) {
			t.Errorf("%s: the file's CA gives %v, the host's %v", name, extraErr, hostErr)
		}
	}
	if _, err := Roots(lab.WriteFile(dir, "ca", string(ca.KeyPEM()))); err == nil {
		t.Error("a file with no certificate was accepted")
	}
}
