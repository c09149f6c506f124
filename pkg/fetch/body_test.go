package fetch

import (
	"bytes"
	"net/http"
	"testing"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
)

func TestHowMuchOfADownloadIsRead(t *testing.T) {
	n := start(t)
	data := bytes.Repeat([]byte("0123456789"), 300_000)
	n.Origin.Handle("a.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/zip")
		_, _ = w.Write(data)
	})
	c := client(t, n, netpath.Options{Proxy: n.Egress.URL}, long)
	for name, test := range map[string]struct {
		req  Request
		size int
	}{
		"in a list":              {Request{}, maxBody},
		"whole":                  {Request{WholeBody: true}, len(data)},
		"as far as the baseline": {Request{WholeBody: true, Baseline: &record.Visit{Size: 2e6, Truncated: true}}, 2e6},
	} {
		test.req.URL, test.req.Depth = "https://a.test/", DepthFetch
		res := must(c.Visit(t.Context(), test.req))
		if int(res.Size) != test.size || res.Truncated != (test.size < len(data)) ||
			res.Content.Digest != Digest(data[:test.size]) {
			t.Errorf("%s: %d bytes, truncated %v, %+v", name, res.Size, res.Truncated, res.Content)
		}
	}
}
