package sanitize

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

// FuzzEntry puts any text where a URL, a header and a body go, and any JSON in a vendor's field.
func FuzzEntry(f *testing.F) {
	f.Add(`https://u:p@a.test/token/abc123;sid=1?x=%7B%22pwd%22%3A%22y%22%7D#b`,
		`{"a":[1,{"name":"pin","value":"\\"}],"cookies":[2]}`)
	f.Add("Cookie: a=b\n<input name=otp value='1'><pwd>x</pwd> Basic dTpw name=\"pw\"", `[null,-1e3,"\ud800"]`)
	rules, _ := redact.New(redact.Options{})
	f.Fuzz(func(t *testing.T, text, vendor string) {
		q, _ := jsontext.AppendQuote(nil, text)
		har := strings.ReplaceAll(
			`{"log":{"entries":[{"request":{"url":$,"headers":[{"name":"Cookie","value":$}],"postData":{"text":$}},"_v":`, "$",
			string(q)) + vendor + "}]}}"
		for _, level := range Levels {
			var out bytes.Buffer
			job := Job{
				Level(level),
				rules,
				func(fn func(io.Reader) error) error { return fn(strings.NewReader(har)) },
				func(Request) {},
			}
			if err := job.Clean(t.Context(), &out, &record.Run{}); err == nil &&
				!jsontext.Value(out.Bytes()).IsValid(jsontext.AllowDuplicateNames(true)) {
				t.Errorf("%s wrote %q", level, out.Bytes())
			}
		}
	})
}
