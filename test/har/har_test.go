//go:build lab

// Package har cleans a session that real Chromium has recorded.
package har

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/websocket"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/sanitize"
)

const (
	csrf    = "c5rf9d8e7f6a5b4c3d2e"
	session = "5e55a1b2c3d4e5f60718"
	bearer  = "bEar3r0aZ9y8X7w6V5u4"
	ticket  = "50ck3t1q2w3e4r5t6y7u"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

func shop(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	switch r.URL.Path {
	case "/":
		_, _ = fmt.Fprintf(
			w,
			`<form method=post action=/login><input type=hidden value=%q name=f><input name=email><input type=password `+
				`name=password><button>Go</button></form>`,
			csrf,
		)
	case "/login":
		http.SetCookie(w, &http.Cookie{Name: "s", Value: session, HttpOnly: true, MaxAge: 3600})
		http.Redirect(w, r, "/account/"+session+"/home?tab=orders", http.StatusSeeOther)
	case "/api/me":
		_, _ = fmt.Fprintf(w, `{"email":"ann.lee@corp.test","socket":{"token":%q}}`, ticket)
	case "/socket":
		websocket.Handler(func(c *websocket.Conn) {
			var message string
			if websocket.Message.Receive(c, &message) == nil {
				_ = websocket.Message.Send(c, "welcome "+message)
			}
		}).ServeHTTP(w, r)
	default:
		_, _ = fmt.Fprintf(w, `<script>(async () => {
			const me = await (await fetch('/api/me', {headers: {Authorization: 'Bearer ' + %q}})).json();
			const socket = new WebSocket('wss://shop.test/socket?t=' + me.socket.token);
			socket.onopen = () => socket.send(me.socket.token);
			socket.onmessage = () => { socket.close(); document.title = 'done'; };
		})()</script>`, bearer)
	}
}

func TestARecordedLoginComesOutClean(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("shop.test", shop)
	sh := lab.NewShell(t, n.Config("", ""))
	script, _ := filepath.Abs("testdata/record.cjs")
	sh.Env = append(sh.Env, lab.NodePath(t))
	sh.Run(0, "node "+script+" "+lab.Tool(t, "chromium"))

	secrets := []string{csrf, session, bearer, ticket, "battery"}
	original := sh.Run(0, "cat session.har").Stdout
	for _, secret := range secrets {
		if !strings.Contains(original, secret) {
			t.Fatalf("the recording lacks %s", secret)
		}
	}
	for _, level := range sanitize.Levels {
		r := sh.Run(
			0,
			"pure sanitize-har session.har --out clean.har --level "+level+" | tee records | pure pvi --depth fetch && cat "+
				"clean.har records"+
				` && for id in $(pure snapshot list | jq -r .id); do pure snapshot cat $id; done`,
		)
		all := redact.Decode(r.Stdout + r.Stderr)
		for _, secret := range secrets {
			if strings.Contains(all, secret) {
				t.Errorf("%s: %s survives", level, secret)
			}
		}
		if clean := sh.Run(0, "cat clean.har records").Stdout; strings.Contains(clean, "ann.lee") != (level == "light") {
			t.Errorf("%s is wrong about the e-mail address", level)
		}
		if !strings.Contains(r.Stdout, `"verdict":"`) {
			t.Errorf("%s: pvi gave %s", level, r.Stdout)
		}
		sh.Run(
			0,
			`test "$(stat -c %a clean.har)" = 600 && test "$(jq '.log.entries|length' clean.har)" = "$(jq '.log.entries|`+
				`length' session.har)"`,
		)
		sh.Run(
			0,
			`node -e 'require("har-validator").har(JSON.parse(require("fs").readFileSync("clean.har"))).catch(e => { `+
				`console.error(e.errors); process.exit(1) })'`,
		)
	}
}
