package normalize

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 3000) }

var examples = []struct{ raw, url, key string }{
	{
		"https://Shop.Example.com:443/cart/?b=2&a=1#top",
		"https://shop.example.com/cart/?b=2&a=1",
		"https://shop.example.com/cart?a=1&b=2",
	},
	{"HTTP://EXAMPLE.com:0080", "http://example.com/", ""},
	{"http://example.com:443", "http://example.com:443/", ""},
	{"example.com", "https://example.com/", ""},
	{" example.com.\r\n", "https://example.com/", ""},
	{"//example.com/a", "https://example.com/a", ""},
	{"example.com:8443/a?u=http://b", "https://example.com:8443/a?u=http://b", ""},
	{"192.0.2.1:443", "https://192.0.2.1/", ""},
	{"2001:DB8:0::1", "https://[2001:db8::1]/", ""},
	{"[2001:db8::1]:8443", "https://[2001:db8::1]:8443/", ""},
	{"bücher.example", "https://xn--bcher-kva.example/", ""},
	{"http://0xC0.0.2.1/", "http://192.0.2.1/", ""},
	{"http://u:p@example.com/", "http://example.com/", ""},
	{`http://good.example\@evil.example/`, "http://good.example/@evil.example/", "http://good.example/@evil.example"},
	{"http://a.example/100%/a%2Fb|c d?q=a b&r=ü", "http://a.example/100%/a%2Fb|c%20d?q=a%20b&r=%C3%BC", ""},
	{"http://a.example/a/%2e%2E/\xe9", "http://a.example/%E9", ""},
	{"http://a.example/a//?", "http://a.example/a//?", "http://a.example/a"},
	{
		"http://a.example/?b=2&a-b=0&a=1;c&b=1",
		"http://a.example/?b=2&a-b=0&a=1;c&b=1",
		"http://a.example/?a=1;c&a-b=0&b=2&b=1",
	},
}

func TestParse(t *testing.T) {
	for _, e := range examples {
		if e.key == "" {
			e.key = e.url
		}
		u, err := Parse(e.raw)
		if err != nil || u.String() != e.url || u.Key() != e.key {
			t.Errorf("%q: got %q, key %q, %v", e.raw, u, u.Key(), err)
		}
		if typed := strings.HasPrefix(strings.ToLower(e.raw), "http"); u.SchemeGuessed == typed {
			t.Errorf("%q: SchemeGuessed is %v", e.raw, u.SchemeGuessed)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	long := "http://a.example/"
	for want, inputs := range map[error][]string{
		ErrInvalid: {"", "/a", "///a", "12", "1.5", "two words", "ann@example.com", "*.example.com", "a,b.example",
			"http://", "http://a:99999", "http://192.0.2.256", "."},
		ErrScheme: {"ftp://example.com", "mailto:ann@example.com", "javascript:alert(1)",
			"ann:pw@example.com"},
		ErrTooLong: {long + strings.Repeat("a", MaxLength), long + strings.Repeat("<", MaxLength/2)},
	} {
		for _, raw := range inputs {
			if u, err := Parse(raw); !errors.Is(err, want) {
				t.Errorf("%.40q: got %.40q, %v; want %v", raw, u, err, want)
			}
		}
	}
}

func TestParts(t *testing.T) {
	for raw, want := range map[string]string{
		"http://www.example.co.uk./a?b": "http://www.example.co.uk./ www.example.co.uk.:80 /a?b example.co.uk",
		"https://[::1]/?":               "https://[::1]/ [::1]:443 /? ::1",
		"192.0.2.1:8443":                "https://192.0.2.1:8443/ 192.0.2.1:8443 / 192.0.2.1",
		"a.b.github.io":                 "https://a.b.github.io/ a.b.github.io:443 / b.github.io",
	} {
		u, err := Parse(raw)
		if got := strings.Join([]string{u.Origin(), u.HostPort(), u.RequestURI(), u.Site()}, " "); err != nil || got != want {
			t.Errorf("%s: got %s, %v", raw, got, err)
		}
	}
}

func TestResolve(t *testing.T) {
	base := URL{Scheme: "http", Host: "a.example", Port: "81", Path: "/x/y", Query: "q", HasQuery: true}
	for ref, want := range map[string]string{
		"/z":           "http://a.example:81/z",
		"b.example":    "http://a.example:81/x/b.example",
		"../z?":        "http://a.example:81/z?",
		"#top":         "http://a.example:81/x/y?q",
		"//b.example":  "http://b.example/",
		`/\b.example`:  "http://b.example/",
		"/\t/b.test/c": "http://b.test/c",
	} {
		if u, err := Resolve(base, ref); err != nil || u.String() != want {
			t.Errorf("%q: got %q, %v", ref, u, err)
		}
	}
	if _, err := Resolve(base, "intent://open"); !errors.Is(err, ErrScheme) {
		t.Errorf("another scheme: %v", err)
	}
}

type failer interface{ Errorf(string, ...any) }

func checkIdempotent(t failer, u URL) {
	u.Userinfo, u.SchemeGuessed = "", false
	if again, err := Parse(u.String()); err != nil || again != u {
		t.Errorf("%#v parses again as %#v, %v", u, again, err)
	}
	if key, err := Parse(u.Key()); err != nil || key.Key() != u.Key() || key.Host != u.Host {
		t.Errorf("the key %q has the key %q, %v", u.Key(), key.Key(), err)
	}
}

// checkParse holds the fast path to the full parser's answer.
func checkParse(t failer, raw string) {
	if u, err := Parse(raw); err == nil {
		checkIdempotent(t, u)
	}
	if fast, ok := parsePlain(raw); ok && len(raw) < MaxLength/3 {
		if full, err := parseWHATWG("", stripIgnored(raw)); err != nil || full != fast {
			t.Errorf("%q: fast %#v, full %#v, %v", raw, fast, full, err)
		}
	}
}

func TestParseProperties(t *testing.T) {
	start := rapid.SampledFrom([]string{"http://a.example", "https://B.example/", "https://", "http://", "HTTP:", ""})
	piece := rapid.SampledFrom(
		strings.Split(
			"a B example.com xn-- 0x1 1 192.0.2.1 . .. %2e %2E % %41 / / / \\ ? & = # : "+
				":80 :443 @ [::1] ü \xe9 ^ | ' \" { \t \x00 _ - 。",
			" ",
		),
	)
	rapid.Check(t, func(t *rapid.T) {
		checkParse(t, start.Draw(t, "start")+strings.Join(rapid.SliceOfN(piece, 0, 10).Draw(t, "pieces"), ""))
	})
}

func FuzzParse(f *testing.F) {
	for _, e := range examples {
		f.Add(e.raw)
	}
	f.Fuzz(func(t *testing.T, raw string) { checkParse(t, raw) })
}

func BenchmarkParseAndKey(b *testing.B) {
	for b.Loop() {
		u, err := Parse("https://shop.example.com/catalog/shoes/running?colour=blue&size=42")
		if err != nil || u.Key() == "" {
			b.Fatal(err)
		}
	}
}

func TestWebSocketURLs(t *testing.T) {
	for raw, want := range map[string]string{
		"WSS://A.test:443/x?b#c": "wss://a.test/x?b a.test:443 https://a.test/",
		"ws://a.test":            "ws://a.test/ a.test:80 http://a.test/",
	} {
		u, err := Parse(raw)
		if got := u.Key() + " " + u.HostPort() + " " + u.Root().String(); err != nil || got != want {
			t.Errorf("%s: %s, %v", raw, got, err)
		}
	}
	if u, err := Resolve(URL{Scheme: "https", Host: "a.test", Path: "/"}, "wss://a.test/"); err == nil {
		t.Errorf("a redirect leads to %s", u)
	}
}
