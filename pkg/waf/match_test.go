package waf

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 100) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// answer builds a response from a status, a "Name: value" header and a body.
func answer(status int, header, body string) *Response {
	r := &Response{
		Asked:  must(normalize.Parse("https://a.test/docs")),
		Status: status,
		Header: http.Header{},
		Body:   []byte(body),
	}
	if name, value, _ := strings.Cut(header, ": "); name == "Location" {
		r.Location = value
	} else if name != "" {
		r.Header.Set(name, value)
	}
	_, r.Title, _ = strings.Cut(body, "<title>")
	r.Title, _, _ = strings.Cut(r.Title, "</title>")
	return r
}

func name(t *Table, r *Response) string {
	p := t.Match(r)
	return strings.TrimSpace(string(p.Kind) + " " + p.Name)
}

var article = strings.Repeat("<p>A long article has many sentences that a visitor reads.</p>", 200)

// These pages are synthetic: they are built from the vendors' markers.
var synthetic = []struct {
	status             int
	header, body, want string
}{
	{403, "cf-mitigated: challenge", "", "challenge cloudflare"},
	{403, "", "error code: 1020", "waf-block cloudflare"},
	{403, "", "<title>Access Denied</title>Reference&#32;&#35;18&#46;1", "waf-block akamai"},
	{200, "", `<div id="sec-if-cpt-container"></div>`, "challenge akamai"},
	{200, "", "<iframe>Request unsuccessful. Incapsula incident ID: 1-2</iframe>", "waf-block imperva"},
	{200, "", `<script src="/_Incapsula_Resource?SWJIYLWA=a,b"></script>`, "challenge imperva"},
	{200, "", "<title>Pardon Our Interruption</title><script>reeseSkipExpirationCheck</script>", "challenge imperva"},
	{403, "", "<script>var dd={'rt':'c','host':'geo.captcha-delivery.com'}</script>", "captcha datadome"},
	{403, "", "<script>var dd={'rt':'i','host':'geo.captcha-delivery.com'}</script>", "challenge datadome"},
	{403, "", `<div id="px-captcha"></div>`, "captcha perimeterx"},
	{200, "", "The requested URL was rejected. Please consult with your administrator.", "waf-block f5"},
	{200, "", `<script>window["bobcmn"]="1"</script><script src="/TSPD/08"></script>`, "challenge f5"},
	{200, "", "<script>istlWasHere</script>", "challenge f5-shape"},
	{403, "X-Sucuri-Block: BNP005", "", "waf-block sucuri"},
	{307, "", "<script>sucuri_cloudproxy_js=''</script>", "challenge sucuri"},
	{429, "x-kpsdk-ct: a", "", "challenge kasada"},
	{429, "x-vercel-mitigated: challenge", "", "challenge vercel"},
	{200, "", `<title>Client Challenge</title><script src="/_fs-ch-1/s.js"></script>`, "challenge fastly"},
	{403, "", `<h2>The request is blocked.</h2><div id="errorref">`, "waf-block azure"},
	{403, "", `<div class="g-recaptcha"></div>`, "captcha recaptcha"},
	{200, "", `<title>Are you a robot?</title><div class="h-captcha"></div>`, "captcha hcaptcha"},
	{403, "", `<div class="cf-turnstile"></div>`, "challenge turnstile"},
	{503, "", "<script>document.cookie='a=1';location.href='/'</script>", "challenge script"},
	{503, "", "Access has been blocked in accordance with company policy.", "filter-block paloalto"},
	{403, "", "You are attempting to access a forbidden site.", "filter-block cisco-ftd"},
	{302, "Location: http://192.0.2.1:6080/php/urlblock.php?args=A", "", "filter-block paloalto"},
	{307, "Location: https://fw:8090/ips/block/webcat?cat=1", "", "filter-block sophos"},
	{302, "Location: https://block.opendns.com/?url=1", "", "filter-block umbrella"},
	{302, "Location: https://idp.test/a?client_id=1&response_type=code", "", "login oauth"},
	{302, "Location: https://a.test/login?next=/docs", "", "login redirect"},
	{200, "", `<form><input type="hidden" name="SAMLRequest"></form>`, "login saml"},
	{200, "", `<form><input TYPE=Password></form>`, "login form"},
	{200, "", `<script>window.onload=function(){window.location.href="/lander"}</script>`, "parked godaddy"},
	{200, "", "<title>Welcome to nginx!</title>", "error default-page"},
	{200, "", "<title>Page not found | Shop</title>", "error not-found"},

	{403, "Server: cloudflare", "<title>403 Forbidden</title>", ""},
	{404, "X-Cache: Error from cloudfront", "<title>Not Found</title>", ""},
	{
		200,
		"X-Iinfo: 1",
		`<title>App</title><div id="root"></div><script src="/_Incapsula_Resource?SWJIYLWA=a&ns=1"></script>`,
		"",
	},
	{200, "X-DataDome: protected", `<title>App</title><script>window._pxAppId="a"</script>`, ""},
	{200, "x-kpsdk-ct: a", "<title>Shop</title>", ""},
	{200, "", `<title>Contact us</title><form><div class="g-recaptcha"></div></form>`, ""},
	{200, "", `<title>News</title><input type="password">` + article, ""},
	{200, "", "<title>404 Media</title>", ""},
	{302, "Location: https://idp.test/a?client_id=1&response_type=code&prompt=none", "", ""},
	{301, "Location: https://a.test/blog/login-tips", "", ""},
}

func TestSynthetic(t *testing.T) {
	table := must(Load(Options{}))
	for _, c := range synthetic {
		if got := name(table, answer(c.status, c.header, c.body)); got != c.want {
			t.Errorf("%d %s %.80s: %q, want %q", c.status, c.header, c.body, got, c.want)
		}
	}
}

func TestAnArticleMayQuoteEveryMarker(t *testing.T) {
	table := must(Load(Options{}))
	body := "<title>How bot defences work</title>" + article
	for _, row := range table.rows {
		body += "<pre>" + strings.Join(row.Body, " ") + strings.Join(row.Any, " ") + "></pre>"
	}
	if got := name(table, answer(200, "", body)); got != "" {
		t.Error(got)
	}
}

func TestTheLoginPageItselfIsNoWall(t *testing.T) {
	table := must(Load(Options{}))
	for _, asked := range []string{"https://a.test/account/Login.aspx", "https://accounts.google.com/"} {
		r := answer(200, "", `<title>Sign in</title><input type="password">`)
		r.Asked = must(normalize.Parse(asked))
		if name(table, r) != "" {
			t.Error(asked)
		}
	}
}

func TestUserSignatures(t *testing.T) {
	load := func(text string) (*Table, error) {
		file := filepath.Join(t.TempDir(), "own.yaml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return Load(Options{SignatureFiles: []string{file}})
	}
	table := must(
		load(
			"\ufeff- {name: acme, kind: Filter-Block, title: 'ACME says *'}\r\n- name: mine\r\n  kind: ok\r\n  status: 999\r\n",
		),
	)
	if own, undone := name(table, answer(200, "", "<title>Acme says no</title>")),
		name(table, answer(999, "", "")); own != "filter-block acme" ||
		undone != "" {
		t.Errorf("%q, %q", own, undone)
	}
	for text, want := range map[string]string{
		"- {name: a, kind: login}": "every page", "- {name: a, kind: blocked, status: 403}": "not one of",
		"- {kind: login, status: 403}": "no name", "- {name: a, kind: login, titel: x}": "titel", "name: a": "YAML list",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestPatternsAgreeWithRegexps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[ab*]{0,6}`).
			Draw(t, "pattern"),
			rapid.StringMatching(`[ab]{0,8}`).
				Draw(t, "text")
		if want := must(regexp.MatchString("^"+strings.ReplaceAll(pattern, "*", ".*")+"$", text)); fits(pattern,
			text) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestVendorsWithoutSavedPages(t *testing.T) {
	table, err := Load(Options{})
	if err != nil {
		t.Fatal(err)
	}
	for name, r := range map[string]Response{
		"juniper":            {Status: 200, Title: "Juniper Web Filtering"},
		"iboss":              {Status: 302, Location: "http://10.0.0.1:8080/ibreports/ibp/bp.html?fn=x"},
		"barracuda":          {Status: 403, Header: http.Header{"Server": {"Barracuda/NGFirewall"}}},
		"watchguard":         {Status: 403, Body: []byte("<p>Request denied by WatchGuard HTTP Proxy.</p>")},
		"netskope":           {Status: 403, Body: []byte(`<script>var c = "NS_APP_CATEGORY"</script>`)},
		"cloudflare-gateway": {Status: 303, Location: "https://blocked.teams.cloudflare.com/?url=a.test"},
		"":                   {Status: 200, Title: "How Juniper Web Filtering works", Body: []byte("Netskope, iboss")},
	} {
		if page := table.Match(&r); page.Name != name || (page.Kind == record.PageFilterBlock) != (name != "") {
			t.Errorf("%s: %+v", name, page)
		}
	}
}
