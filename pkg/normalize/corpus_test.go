//go:build corpus

package normalize

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func corpusFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(lab.Corpus(t, "url", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// vectors reads an array of cases, among which strings are comments.
func vectors[T any](t *testing.T, name string) (cases []T) {
	t.Helper()
	var items []json.RawMessage
	if err := json.Unmarshal(corpusFile(t, name), &items); err != nil {
		t.Fatal(err)
	}
	for _, item := range items {
		if item[0] == '{' {
			var c T
			if err := json.Unmarshal(item, &c); err != nil {
				t.Fatal(err)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func TestWebPlatformURLs(t *testing.T) {
	type vector struct {
		Input, Base, Href, Protocol, Host, Pathname, Username, Password string
		Failure                                                         bool
	}
	isWeb := func(s string) bool { return strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://") }
	var absolute, relative int
	for _, v := range vectors[vector](t, "urltestdata.json") {
		check := func(u URL, err error) {
			if valid := !v.Failure && isWeb(v.Href); valid != (err == nil) {
				t.Errorf("%q against %q: got %q, %v; want %q", v.Input, v.Base, u, err, v.Href)
			}
			if err != nil {
				return
			}
			href, _, _ := strings.Cut(v.Href, "#")
			want := v.Protocol + "//" + v.Host + v.Pathname
			if _, query, ok := strings.Cut(href, "?"); ok {
				want += "?" + query
			}
			if u.String() != want || u.Userinfo != strings.TrimSuffix(v.Username+":"+v.Password, ":") {
				t.Errorf("%q against %q: got %#v, want %q", v.Input, v.Base, u, v.Href)
			}
			checkIdempotent(t, u)
		}
		if isWeb(v.Input) {
			absolute++
			check(Parse(v.Input))
		}
		if base, err := Parse(v.Base); isWeb(v.Base) && err == nil && base.Userinfo == "" {
			relative++
			check(Resolve(base, v.Input))
		}
	}
	t.Logf("%d absolute URLs, %d references", absolute, relative)
	if absolute < 350 || relative < 150 {
		t.Error("too few cases ran")
	}
}

func TestWebPlatformHosts(t *testing.T) {
	cases := vectors[struct{ Input, Output string }](t, "toascii.json")
	for _, v := range cases {
		// These hosts meet limits of the IDNA libraries.
		listed := strings.ContainsAny(v.Input, "\u180e\u206b\u04c0\U0002f868\u2183\u1e9e") ||
			strings.ContainsAny(v.Input, "<=>") && strings.HasSuffix(v.Input, "\u0338")
		if u, _ := Parse("https://" + v.Input + "/x"); (u.Host != v.Output) != listed {
			t.Errorf("%+q: got %q, browsers give %q, listed as a difference: %v", v.Input, u.Host, v.Output, listed)
		}
	}
	t.Logf("%d hosts", len(cases))
}

func TestPublicSuffixVectors(t *testing.T) {
	ran := 0
	for line := range strings.Lines(string(corpusFile(t, "psl-tests.txt"))) {
		fields := strings.Fields(line)
		if len(fields) != 2 || strings.HasPrefix(line, "//") || line[0] == '.' || fields[0] == "null" {
			continue
		}
		if fields[1] == "null" {
			fields[1] = fields[0]
		}
		host, err1 := Parse(fields[0])
		site, err2 := Parse(fields[1])
		ran++
		if err1 != nil || err2 != nil || host.Site() != site.Host {
			t.Errorf("%s: got %q, want %q (%v, %v)", fields[0], host.Site(), site.Host, err1, err2)
		}
	}
	if ran < 70 {
		t.Errorf("only %d cases ran", ran)
	}
}
