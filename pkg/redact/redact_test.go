package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/normalize"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 2000) }

type tester interface {
	Fatal(...any)
	Errorf(string, ...any)
}

func rules(t tester, o Options) *Rules {
	r, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// parse puts a path on a.test.
func parse(t tester, raw string) normalize.URL {
	if strings.HasPrefix(raw, "/") {
		raw = "https://a.test" + raw
	}
	u, err := normalize.Parse(raw)
	if err != nil {
		t.Fatal(raw, err)
	}
	return u
}

func b64(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }

var jwt = b64(`{"alg":"none"}`) + "." + b64(`{"n":1}`) + ".c2ln"

// In these, a | marks where the URL is cut.
var (
	secrets = []string{
		"/p|?a=1&password=x", "/p|?API_KEY=x", "/p|?accessToken=x", "/p|?user%5Bpassword%5D=x", "/p|?PHPSESSID=x",
		"/p|?a=1;sid=x",
		"/p|?key=abc123def", "/p|?code=493021", "/p|?code=a&state=b", "/p|?senha=x", "/p|?SAMLResponse=x",
		"/p|?password=%26x",
		"/f|?X-Amz-Signature=ab&X-Amz-Expires=60", "/f|?sv=2020&sig=ab", "/f|?hdnts=exp%3D1", "/p|?x=" + jwt, "/v/|" +
			jwt + "/x",
		"/cart|;jsessionid=AB12?x=1", "/a|;JSESSIONID=AB12/b", "/|(S(lit3py55t21z5v55vlm25s55))/p.aspx",
		"/p|?next=https%3A%2F%2Fb.test%2F%3Ftoken%3Dx", "/p|?next=%252F%253Ftoken%253Dx", "/p|?u=https://ann:pw@localhost/",
		`/p|?v={"token":"x"}`, `/p|?v={"a":"{\"pwd\":\"x\"}"}`, "/p|?d=" + b64(`{"password":"x"}`), "/d/|" +
			b64("ann@corp.test"),
		"/p|?a=1&amp;token=x", `/p|?a=1\u0026token=x`, "/p|?x=%" + strings.Repeat("25", 12) + "41",
		"/u/|ann@corp.test/home", "/p|?to=ann%2540corp.test", "/p|?to=ann@163.com", "/p|?username=ann",
		"/p|?n=%2B5511912345678",
		"/c/|529.982.247-25", "/c/|52998224725", "/c/|11222333000181", "/c/|11.222.333/0001-81", "/p|?n=078-05-1120",
		"/p|?n=4111111111111111", "/p|?n=4111+1111+1111+1111", "/p|?n=GB82WEST12345698765432", "/p|?lat=-23.5&lng=-46.6",
		"/p|?k=AKIA" + "ABCDEFGHIJKLMNOP", "/p|?k=ghp_" + strings.Repeat("a1", 18), "/p|?h=Bearer%20abc123def",
		"/reset-password/|a1b2c3", "/api/token/|abc12345/x", "/verify|?t=9f8e7d6c5b4a39281706",
		"https://hooks.slack.com/services/|T0/B0/x", "https://api.telegram.org/|bot1:x/getMe", "https://zoom.us/|?pwd=x",
	}
	tokens = []string{
		"/d/|1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit", "/o/|123e4567-e89b-12d3-a456-426614174000",
		"/p|?id=9f8e7d6c5b4a3928",
		"/watch|?v=dQw4w9WgXcQ", "/s/|kqzjxwvbnmtrplhgfdsc", "/p|?from=10.1.2.3", "/p|?a=2001:db8::7",
		"/p|?m=00:1a:2b:3c:4d:5e",
		"/p|?ip=host7", "https://bit.ly/|3xYz", "https://x.sharepoint.com/|:w:/g/a",
	}
	harmless = []string{
		"/", "/design?design=flat&signal=2&author=lee&passenger=2&keyword=shoes&monkey=1",
		"/p?sort_key=price&key=name&state=California", "/p?code=BR",
		"/p?token=&page=2&q=red+shoes&lang=pt-BR&utm_source=news&copy=1", "/blog/how-to-delete-a-branch-in-git-2024",
		"/img/logo@2x.png",
		"/npm/react@18.2.0/umd/react.production.min.js", "/@writer/post", "/static/main.3f2a1b9c8d7e6f5a4b3c.js",
		"/p?v=1.2.3.4&t=1767225600000",
		"/wiki/Internationalization_and_localization", "/wiki/S%C3%A3o_Paulo", "/auth/oauth2/authorize",
		"/session/new", "/catalog/outdoor",
		"/2024/03/04/story.html", "/api/v2/getUserPreferencesByCategory",
		"/de/Rechtsschutzversicherungsgesellschaften", "/p/12345678?w=1920x1080",
		"/dl/ubuntu-24.04.1-desktop-amd64.iso", "/hotel?checkin=2026-01-02&checkout=2026-01-05", "/img/delete.png",
		"/100%?a=%zz", "/sk-hynix-memory-modules-overview",
		"/blog/how-to-logout", "/MicrosoftEdgeUpdateSetup.exe", "/p?mode=list&action=view", "/track/123",
		"/collections/shoes",
	}
)

func TestClean(t *testing.T) {
	r := rules(t, Options{})
	check := func(marked string, opaque, cut bool) {
		want, rest, _ := strings.Cut(marked, "|")
		u := parse(t, want+rest)
		if !cut {
			want += rest
		}
		if got, changed := r.Clean(u, opaque); got != parse(t, want) || changed != cut {
			t.Errorf("%s (opaque %v): got %s, %v", marked, opaque, got, changed)
		}
	}
	for _, opaque := range []bool{false, true} {
		for _, s := range secrets {
			check(s, opaque, true)
		}
		for _, s := range tokens {
			check(s, opaque, opaque)
		}
		for _, s := range harmless {
			check(s, opaque, false)
		}
	}
	if got, changed := r.Clean(parse(t, "https://ann:pw@a.test/p?a=1"), false); !changed || got != parse(t, "/p?a=1") {
		t.Errorf("userinfo: %#v", got)
	}
}

// checkClean holds that the result is a clean, normal ancestor.
func checkClean(t tester, r *Rules, rest string) {
	u, err := normalize.Parse("https://a.test/" + rest)
	if err != nil {
		return
	}
	Effect(u)
	for _, opaque := range []bool{false, true} {
		clean, _ := r.Clean(u, opaque)
		if _, again := r.Clean(clean, opaque); again || !strings.HasPrefix(u.String(), clean.String()) ||
			parse(t, clean.String()) != clean {
			t.Errorf("%s gives %s", u, clean)
		}
	}
	end := 0
	for m := range Find(rest, All) {
		if m.Start < end || m.End <= m.Start || m.End > len(rest) {
			t.Fatal("bad match in ", rest, m)
		}
		end = m.End
	}
	r.Text(rest)
}

func TestCleanIsIdempotent(t *testing.T) {
	r := rules(t, Options{})
	piece := rapid.SampledFrom(
		strings.Fields(
			`/ / ; ? & = . .. % %25 %3D \ @ : :// + ( - " a token sid reset main.3f2a1b9c8d7e6f5a.js a.test 4111 10.0.0.1 ` +
				`x9Kq2Zt7Lm ` + jwt,
		),
	)
	rapid.Check(t, func(t *rapid.T) { checkClean(t, r, strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), "")) })
}

func FuzzClean(f *testing.F) {
	for _, s := range append(secrets, harmless...) {
		f.Add(strings.Replace(s[1:], "|", "", 1))
	}
	r := rules(f, Options{})
	f.Fuzz(func(t *testing.T, rest string) { checkClean(t, r, rest) })
}

func TestNoEncodingHidesASecret(t *testing.T) {
	r := rules(t, Options{})
	encodings := []func(string) string{
		url.QueryEscape, b64,
		func(s string) string { return url.QueryEscape("https://b.test/cb?x=1&next=" + url.QueryEscape(s)) },
		func(s string) string { return url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(s))) },
		func(s string) string { return url.QueryEscape(`{"a":"` + strings.ReplaceAll(s, `"`, `\"`) + `"}`) },
	}
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom(
			[]string{"password=hunter2", "ann.lee@corp.test", `{"api_key":"k"}`, jwt, "4111111111111111"},
		).Draw(t, "secret")
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(encodings)-1), 1, 3).Draw(t, "encodings") {
			s = encodings[i](s)
		}
		if got, _ := r.Clean(parse(t, "/p?data="+s), false); got.HasQuery {
			t.Errorf("kept %s", got)
		}
	})
}

func TestRandomTokensAreOpaque(t *testing.T) {
	const lower, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	base62 := lower + strings.ToUpper(lower) + digits
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		alphabet     string
		length, want int // found of 10,000
	}{
		{digits + "abcdef", 16, 10000}, {base62, 11, 9700}, {base62, 16, 9900}, {base62, 22, 9950}, {base62, 32, 9990},
		{base62 + "-_", 22, 9900}, {base62 + "-_", 43, 9990}, {lower + digits, 15, 8000}, {lower + digits, 24, 9500},
		{lower + digits, 32, 9900},
		{base62 + "-_", 11, 9700}, {base62, 10, 9600},
	} {
		found, token := 0, make([]byte, c.length)
		for range 10000 {
			for i := range token {
				token[i] = c.alphabet[random.IntN(len(c.alphabet))]
			}
			if IsOpaque(string(token)) {
				found++
			}
		}
		t.Logf("%d of %d symbols: %d of 10000", c.length, len(c.alphabet), found)
		if found < c.want {
			t.Errorf("want %d", c.want)
		}
	}
}

func TestText(t *testing.T) {
	r := rules(t, Options{})
	for in, want := range map[string]string{
		"Inbox (3) - ann.lee@corp.test - Mail":         "Inbox (3) - [redacted] - Mail",
		"Card 4111 1111 1111 1111, CPF 529.982.247-25": "Card [redacted], CPF [redacted]",
		"Call +55 11 91234-5678 now":                   "Call [redacted] now",
		"Moved to https://a.test/p?token=x today":      "Moved to [redacted] today",
		"Blocked for 10.1.2.3":                         "Blocked for [redacted]",
		"Reset Password: Step 1 | São Paulo 24/7":      "Reset Password: Step 1 | São Paulo 24/7",
		"": "",
	} {
		if got := r.Text(in); got != want || r.Text(got) != got {
			t.Errorf("%q: got %q", in, got)
		}
	}
}

func TestUnsafe(t *testing.T) {
	r := rules(t, Options{})
	for want, urls := range map[string][]string{
		logout: {
			"/logout", "/account/Sign-Out/", "/log_off.aspx", "/doLogout.do", "/wiki/Special:UserLogout",
			"/d%C3%A9connexion", "/%6Cogout",
			"/wp-login.php?action=logout", "/?logout", "/connect/end_session", "/index.php?route=account/logout",
			"/logout;x=1", "/?wa=wsignout1.0",
		},
		unsubscribe: {"/unsubscribe?list=3", "/mail/opt-out", "/unsubscribe_user.php"},
		change: {"/cart/add?id=1", "/?add-to-cart=7", "/posts/7/delete", "/f.php?do=markread", "/p?_wpnonce=1",
			"/p?_method=PUT", "/vote.php?id=1"},
		oneTimeLink: {"/confirm?t=abc123", "/cb?code=a&state=b"},
		mailLink:    {"https://u1.ct.sendgrid.net/ls/click?upn=1", "https://eur01.safelinks.protection.outlook.com/?url=x"},
		adClick:     {"/aclk?sa=l", "/pagead/x", "/landing?gclid=x"},
		beacon:      {"https://www.facebook.com/tr/?id=1", "https://www.google-analytics.com/collect?v=1"},
		share:       {"https://www.facebook.com/sharer.php?u=x"},
		"": append([]string{"https://www.facebook.com/travel", "https://logout.test/",
			"https://awstrack.me/"}, harmless...),
	} {
		for _, raw := range urls {
			if got, unsafe := r.Unsafe(parse(t, raw)); got != want || unsafe != (want != "") {
				t.Errorf("%s: got %q, want %q", raw, got, want)
			}
		}
	}
}

func TestAllowList(t *testing.T) {
	r := rules(t,
		Options{AllowReplay: []string{"https://a.test/logout/", "B.test", "*.c.test", "d.test/logout", "https://e.test/"}})
	for raw, want := range map[string]bool{
		"a.test/logout": true, "a.test/logout?all": false, "http://a.test/logout": false, "b.test/logout": true,
		"x.b.test/logout": false,
		"x.c.test/logout": true, "xc.test/logout": false, "http://d.test/logout": true, "e.test/logout": false,
	} {
		if _, unsafe := r.Unsafe(parse(t, raw)); unsafe == want || r.Allowed(parse(t, raw)) != want {
			t.Errorf("%s: want allowed %v", raw, want)
		}
	}
}

func TestInternal(t *testing.T) {
	r := rules(t, Options{InternalSuffixes: []string{".Acme.example", "*.office"}})
	for host, want := range map[string]bool{
		"wiki": true, "wiki.": true, "a.LOCAL.": true, "a.b.home.arpa": true, "acme.example": true,
		"x.acme.example": true, "x.office": true,
		"notacme.example": false, "a.test": false, "local.example": false, "10.0.0.1": false, "::1": false,
	} {
		if r.Internal(host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for _, o := range []Options{
		{AllowReplay: []string{""}}, {AllowReplay: []string{"*"}}, {AllowReplay: []string{"*.a.test/p"}},
		{InternalSuffixes: []string{"."}}, {InternalSuffixes: []string{"https://a.test/"}},
	} {
		if _, err := New(o); fault.ExitCode(err) != fault.ExitUsage {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func BenchmarkClean(b *testing.B) {
	r, u := rules(b, Options{}), parse(b, "https://www.site17.com/catalog/section-1234/page.html?view=list&page=3")
	for b.Loop() {
		if _, changed := r.Clean(u, true); changed {
			b.Fatal("cleaned")
		}
	}
}
