package netpath

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

func TestOfferedSchemes(t *testing.T) {
	for lines, want := range map[string]string{
		`Basic realm="x"`:                       "Basic",
		"NTLM\nbasic":                           "NTLM Basic",
		`Negotiate, NTLM, BASIC realm="a, b"`:   "Negotiate NTLM Basic",
		`Digest realm="x, Basic y", basic = no`: "Digest",
		`Digest realm="x\", Basic y"`:           "Digest",
		"Basically":                             "",
	} {
		header := http.Header{"Proxy-Authenticate": strings.Split(lines, "\n")}
		if got := strings.Join(offeredSchemes(header), " "); got != want {
			t.Errorf("%s: %q, want %q", lines, got, want)
		}
	}
}

func TestEngineGetsThePasswordOnlyWhereBasicIsOffered(t *testing.T) {
	n := start(t)
	n.DUT.RequireLogin("pure", "right")
	for _, c := range []struct{ proxy, password, want string }{
		{n.DUT.URL, "right", strings.Replace(n.DUT.URL, "//", "//pure:right@", 1)},
		{n.DUT.URL, "wrong", ""},
		{n.Egress.URL, "right", n.Egress.URL},
	} {
		file := lab.WriteFile(n.Dir, "password", c.password)
		o := Options{Proxy: c.proxy, Resolver: n.Resolver.Addr, ProxyUser: "pure", ProxyPasswordFile: file}
		p := open(t, o, time.Minute)
		got, err := p.EngineProxyURL(t.Context(), "a.test:443")
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
	if n.DUT.Rejected() != 1 {
		t.Errorf("%d rejections", n.DUT.Rejected())
	}
}
