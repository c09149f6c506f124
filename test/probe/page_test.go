//go:build lab

package probe

import (
	"fmt"
	"net/http"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestForgedPagesAreNotActive(t *testing.T) {
	n := lab.StartSealed(t)
	n.Resolver.Set("closed.test", "A 127.0.10.99")
	n.Origin.Handle("login.portal.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprint(w, `<title>Sign in</title><form><input name=user><input type=password name=p></form>`)
	})
	lab.StartSquid(t, n, `acl denied dstdomain -n denied.test
acl login dstdomain -n login.test
acl terms dstdomain -n terms1.test terms2.test terms3.test
deny_info 302:https://login.portal.test/ login
deny_info 302:https://terms.portal.test/ terms
http_access deny !CONNECT denied
http_access deny !CONNECT login
http_access deny !CONNECT terms`)
	bothWays(t, n, func(t *testing.T, u user) {
		const baseline = " | pure pvi --depth fetch"
		probe := func(code int, hosts, stages string) string {
			t.Helper()
			return u.Run(code, "printf '%s\\n' "+hosts+stages+" | "+u.pure+"probe-decrypt - --samples 2 --expect active").Stderr
		}
		for _, stages := range []string{"", baseline} {
			probe(0, "a.test b.test/status/404 c.test/redirect/d.test/ e.test/status/401", stages)
			lab.Says(t, probe(5, "a.test denied.test", stages), "denied.test:443 .* is offline.*ERR_ACCESS_DENIED")
			lab.Says(t, probe(5, "a.test login.test", stages), "login.test:443 should be active, and is offline")
			lab.Says(t, probe(5, "a.test terms1.test terms2.test terms3.test", stages), "terms.portal.test")
		}
		lab.Says(t, probe(5, "a.test closed.test", ""), "closed.test:443 should be active, and is offline")
		lab.Says(t, probe(5, "a.test terms1.test", baseline), "terms1.test:443 should be active, and is offline")
		for host, code := range map[string]int{"a.test": 0, "denied.test": 5, "login.test": 5} {
			u.Run(code, u.pure+"probe-decrypt --samples 2 --expect active "+host)
		}
	})
}
