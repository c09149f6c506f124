package lab

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// NginxAddress is where nginx listens, on ports 80 and 443.
const NginxAddress = "127.0.10.20"

// StartNginx serves a page of about 1 KB for every name under site.test, with one certificate from
// the origin's CA, and returns its access log. /close drops the request, and /nohead refuses HEAD.
func StartNginx(t testing.TB, n *Internet) (accessLog string) {
	t.Helper()
	RequireSealed(t)
	dir := Dir(t)
	leaf := *n.Origin.CA.Leaf("*.site.test")
	leaf.Certificate = leaf.Certificate[:1]
	cert, key := WriteCertificate(dir, "site", &leaf)
	page := httptest.NewRecorder()
	Page(page, http.StatusOK, "Welcome")
	WriteFile(dir, "index.html", page.Body.String())
	conf := WriteFile(dir, "nginx.conf", fmt.Sprintf(`daemon off; pid %[1]s/pid; worker_rlimit_nofile 16384;
events { worker_connections 16000; }
http {
  access_log %[1]s/access.log; default_type text/html; ssl_protocols TLSv1.2 TLSv1.3;
  server {
    listen %[2]s:443 ssl http2 backlog=4096; listen %[2]s:80; root %[1]s;
    ssl_certificate %[3]s; ssl_certificate_key %[4]s;
    location / { try_files /index.html =404; }
    location = /nohead { if ($request_method = HEAD) { return 405; } try_files /index.html =404; }
    location = /close { return 444; }
  }
}
`, dir, NginxAddress, cert, key))
	nginx := StartDaemon(t, "nginx", "-e", "stderr", "-c", conf)
	// The worker outlives its master for a moment, and would keep the ports from the next test.
	t.Cleanup(func() {
		nginx.Kill()
		WaitFor(t, "the end of nginx", func() error {
			if listening(NginxAddress+":443") == nil {
				return errors.New("it still listens")
			}
			return nil
		})
	})
	WaitFor(t, "nginx", func() error { return listening(NginxAddress + ":443") })
	return dir + "/access.log"
}
