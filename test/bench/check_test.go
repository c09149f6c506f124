//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"testing"

	"pure.example/pure/internal/lab"
)

// BenchmarkCheck times the whole answer through Squid, with no CA file: for data, and for a page with parts.
func BenchmarkCheck(b *testing.B) {
	n := lab.StartSealed(b)
	lab.StartSquid(b, n, "")
	n.Origin.Handle("data.test", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{}") })
	n.Origin.Handle("page.test", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><title>Shop</title><link rel=stylesheet href="https://data.test/a.css">`+
			`<script src="https://data.test/a.js"></script><p>Shoes`)
	})
	sh := lab.NewShell(b, "allow_nets: [127.0.0.0/8]\nca_file: "+n.OriginCA+"\n")
	check := "pure check --format text --proxy " + lab.SquidURL
	for i, c := range sideBySide(b, sh, 5, check+" data.test", check+" page.test") {
		c.report(b, []string{"plain", "page"}[i])
	}
}
