package logs

import (
	"slices"
	"strings"
	"testing"
)

// replayExamples holds each vendor of the set against its examples.
func replayExamples(t *testing.T, set vendorSet) {
	for _, vendors := range set {
		for _, v := range vendors {
			if err := set.replay(v, now); err != nil {
				t.Errorf("%s (%s): %v", v.Name, v.Syntax, err)
			}
			if !slices.ContainsFunc(v.Examples, func(e Example) bool { return strings.Contains(e.Want, "://") }) {
				t.Errorf("%s has no example that names a site", v.Name)
			}
		}
	}
}

func TestVendorExamples(t *testing.T) {
	replayExamples(t, builtinVendors())
	if !strings.Contains(Vendors(), "Sophos") {
		t.Errorf("the vendors are %s", Vendors())
	}
}

func TestVendorSyntaxes(t *testing.T) {
	set := vendorSet{}
	for _, text := range []string{`
name: Acme
syntax: cef
signature: Acme|Gateway
fields: {url: [request], address: [src], action: [act], timestamp: [rt]}
actions: {Quarantined: threat}
examples:
  - line: CEF:0|Acme|Gateway|1|web|Web|3|rt=1925712000 src=10.1.1.1 act=Quarantined request=http://a.test/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x
  - line: "Jan  9 08:00:00 gw LEEF:1.0|Acme|Gateway|1|web|src=10.1.1.1\tact=deny\trequest=http://a.test/x"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x
  - {line: CEF:0|Acme|Mail|1|web|Web|3|request=http://a.test/x, want: unrecognised}
`, `
name: Acme Cloud
syntax: json
signature: product
followed_by: acme
fields: {url: [http.url], user: [login, email], category: [tag, class], timestamp: [at]}
examples:
  - line: '{"at":1925712000,"product":"acme","http":{"url":"http://a.test/x"},"login":"","email":"ann"}'
    want: 2031-01-09T08:00:00Z ann unknown http://a.test/x
  - line: '{"at":1925712000,"product":"acme","login":"bo","tag":"Own","class":"Malware","http":{"url":"http://a.test/x'
    want: 2031-01-09T08:00:00Z bo threat http://a.test (Own)
  - {line: '{"product":"other","http":{"url":"http://a.test/x"}}', want: unrecognised}
`} {
		if err := set.add([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	replayExamples(t, set)
}

func TestWrongVendorFiles(t *testing.T) {
	const start = "{name: A, signature: a, syntax: "
	for text, want := range map[string]string{
		"{name: A, syntax: json}":               "signature",
		start + "xml}":                          `syntax "xml"`,
		start + "json, fields: {uri: [u]}}":     `field "uri"`,
		start + "json, actions: {x: denied}}":   `action "denied"`,
		start + "json, records: [{kind: web}]}": `kind "web"`,
		start + "json, keys: {}}":               "keys",
	} {
		if err := (vendorSet{}).add([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %s", text, err, want)
		}
	}
}
