//go:build lab

package checks

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/result"
)

const article = "<p>Some words for a visitor to read, which stay the same whatever else may come or go here.</p>"

// servePages returns the cause that each page gets once the hosts of its parts are blocked.
func servePages(n *lab.Internet) (causes map[string]string, partHosts []string) {
	o := n.Origin
	o.Handle("app.test", page(`<script src="https://js.test/app.js"></script><script>start()</script>`))
	o.Handle("js.test", serve("text/javascript", `function start() { document.body.append("Your inbox") }`))
	o.Handle("styled.test", page(`<link rel="stylesheet" href="https://css.test/a.css">`+article))
	o.Handle("css.test", serve("text/css", "p { color: teal }"))
	o.Handle("shop.test", page(`<p id=p></p><script>fetch("https://api.test/items").then(r => r.json())
		.then(j => p.innerText = j.items, () => p.innerText = "Sorry, something went wrong")</script>`))
	o.Handle("api.test", serve("application/json", `{"items": "Shoes, boots and sandals"}`))
	o.Handle("news.test", page(`<script async src="https://ads.test/ad.js"></script>`+article))
	o.Handle("ads.test", serve("text/javascript", "1"))
	return map[string]string{
		"app.test": "fail part-broken page-throws", "styled.test": "fail part-broken page-differs",
		"shop.test": "fail part-broken page-differs", "news.test": "warn part-broken page-unchanged",
	}, []string{"js.test", "css.test", "api.test", "ads.test"}
}

var pageHosts = []string{"app.test", "styled.test", "shop.test", "news.test"}

func TestParts(t *testing.T) {
	n := lab.StartSealed(t)
	causes, partHosts := servePages(n)
	b := newBench(t, n, "", pageHosts...)
	blocked := lab.Setup{Block: partHosts}
	reset := lab.Setup{
		Extra: []string{"acl cut ssl::server_name " + strings.Join(partHosts, " "), "ssl_bump terminate cut"},
	}
	for _, test := range []struct {
		name  string
		setup lab.Setup
	}{{"squid", blocked}, {"squid", reset}, {"mitmproxy", blocked}, {"e2guardian", blocked}, {"privoxy", blocked}} {
		lab.EachWay(t, n, test.name, test.setup, func(t *testing.T, way lab.Way) {
			if script := b.curl(t, way, "https://js.test/app.js").Stdout; strings.Contains(script, "Your inbox") {
				t.Fatal("curl gets the script")
			}
			got := b.pvp(t, way, "")
			for host, finding := range causes {
				got.want(t, host, "part-broken", finding)
				if r := got.byHost[host]; r.PVP.Outcome != "ok" || r.Skip != nil {
					t.Errorf("%s: %s %+v", host, r.PVP.Outcome, r.Skip)
				}
			}
			lab.Says(t, got.summary, `app\.test, js\.test`, "allow the part's host", "4 loaded whole")
		})
	}
	lab.EachWay(t, n, "squid", lab.Setup{Block: []string{"ads.test"}}, func(t *testing.T, way lab.Way) {
		lab.Says(t, b.curl(t, way, "https://js.test/app.js").Stdout, "Your inbox")
		lab.WriteFile(b.sh.Dir, "pure.yaml", n.Config("", "")+"expect: [{host: ads.test, outcome: blocked}]\n")
		got := b.pvp(t, way, "")
		for host := range causes {
			got.want(t, host, "part-broken")
		}
	})
}

func TestPartsWithoutChromium(t *testing.T) {
	n := lab.StartSealed(t)
	_, partHosts := servePages(n)
	sh := lab.NewShell(t, n.Config("", ""))
	lab.WriteFile(sh.Dir, "urls.txt", strings.Join(pageHosts, "\n"))
	const bare = `env PATH=/nowhere "$(command -v pure)" `
	lab.Says(t, sh.Run(0, bare+"pvi urls.txt --save base.ndjson").Stderr, "only the scripts and styles that pages name")
	lab.EachWay(t, n, "squid", lab.Setup{Block: partHosts}, func(t *testing.T, way lab.Way) {
		res := bench{n, sh}.shell(t).Run(0, way.Command(bare+"pvp base.ndjson"))
		got := run{byHost: byHost(t, res.Stdout)}
		got.want(t, "app.test", "part-broken", "warn part-broken effect-unknown")
		got.want(t, "styled.test", "part-broken", "warn part-broken effect-unknown")
		got.want(t, "shop.test", "part-broken")
		lab.Says(t, res.Stderr, "4 without Chromium")
	})
}

func TestPagesPicksTheMostUsedHosts(t *testing.T) {
	n := lab.StartSealed(t)
	servePages(n)
	sh := lab.NewShell(t, n.Config("", n.DUT.URL))
	lab.WriteFile(sh.Dir, "in.ndjson", `{"url":"https://app.test/","hits":1}
{"url":"https://styled.test/logo.png","hits":90}
{"url":"https://styled.test/","hits":2}
{"url":"https://news.test/","hits":50}
`)
	requested := func(line string) (hosts []string) {
		n.Origin.Reset()
		sh.Run(0, line)
		for _, r := range n.Origin.Requests() {
			if !slices.Contains(pageHosts, r.Host) {
				hosts = append(hosts, r.Host)
			}
		}
		slices.Sort(hosts)
		return hosts
	}
	requested("pure pvi in.ndjson --depth fetch")
	if got := len(n.Origin.Requests()); got != 4 || n.Origin.Connections() > 4 {
		t.Errorf("at the depth fetch, 4 URLs took %d requests on %d connections", got, n.Origin.Connections())
	}
	for _, step := range [][2]string{
		{"pure pvi in.ndjson --pages 0", ""},
		// The stored baselines lack the pages, so these two are not reused.
		{"pure pvi in.ndjson --pages 2 --max-age 1h", "ads.test css.test"},
		{"pure pvi in.ndjson --pages 2 --max-age 1h --save base.ndjson", ""},
		{"pure pvp base.ndjson --save out.ndjson", "ads.test css.test"},
		{"pure pvp base.ndjson --pages 1", "ads.test"},
	} {
		if got := strings.Join(requested(step[0]), " "); got != step[1] {
			t.Errorf("%s requested parts on %q, want %q", step[0], got, step[1])
		}
	}
	lab.Says(t, sh.Run(0, "pure report out.ndjson --format json").Stdout, `"pages": ?2`)
}

func TestPartsObeyTheRules(t *testing.T) {
	n := lab.StartSealed(t)
	const secret = "s3cr3tT0ken9f8e7d6c5b4a"
	n.Resolver.Set("inside.test", "A 10.1.2.3")
	n.Origin.Handle("a.test", page(`<script src="/logout"></script><script src="https://wiki.corp/a.js"></script>
		<script src="https://inside.test/a.js"></script><script src="/a.js?access_token=`+secret+`"></script>
		<script>fetch("/order", {method: "POST"}); new WebSocket("wss://a.test/logout");
		new WebSocket("wss://a.test/live?access_token=`+secret+`");
		new Worker(URL.createObjectURL(new Blob(['new WebSocket("wss://a.test/signout")'])))</script>`))
	sh := lab.NewShell(t, n.Config("", n.DUT.URL))
	for _, pure := range []string{"pure", `env PATH=/nowhere "$(command -v pure)"`} {
		res := sh.Run(0, "echo a.test | "+pure+" pvi | "+pure+" pvp")
		if strings.Contains(res.Stdout+res.Stderr, secret) || strings.Contains(res.Stdout, "wiki.corp") {
			t.Errorf("%+v", res)
		}
		run{byHost: byHost(t, res.Stdout)}.want(t, "a.test", "part-broken")
		lab.Says(t, res.Stderr, `parts withheld by a safety rule`)
	}
	for _, r := range n.Origin.Requests() {
		if r.URL != "https://a.test/" && r.URL != "https://a.test/favicon.ico" {
			t.Errorf("%s %s was requested", r.Method, r.URL)
		}
	}
	if slices.Contains(n.Resolver.Asked(), "wiki.corp") {
		t.Error("an internal name was looked up")
	}
}

// variedSite is one of the sound sites that no two visits find the same.
func variedSite(i int) http.HandlerFunc {
	words := func(count int) (text string) {
		for range count {
			text += strings.Fields("offer today shoes travel cheap hotel news local sale winter")[rand.N(10)] + " "
		}
		return text
	}
	return func(w http.ResponseWriter, r *http.Request) {
		nonce, now := fmt.Sprintf("%x", rand.Uint32()), time.Now()
		switch i % 20 {
		case 0: // a rotating advert, of which one fails by itself
			page(fmt.Sprintf(`<script src="https://ads%d.test/%s.js"></script>%s`, rand.N(4), nonce, words(rand.N(80))))(w, r)
		case 1:
			w.Header().Set("Content-Security-Policy", "script-src 'nonce-"+nonce+"'")
			page(`<script nonce="`+nonce+`">document.body.append(Date.now(), Math.random())</script>`+article)(w, r)
		case 2:
			page(`<script>fetch("https://flaky.test/?`+nonce+`").catch(() => {})</script>`+words(50))(w, r)
		case 3, 4, 5, 6:
			page(fmt.Sprintf(`<input type=hidden value=%s>%s%s`, nonce, now, words(rand.N(2000))))(w, r)
		case 7, 8:
			w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
			page(`<img src="/advert/`+nonce+`.png">`+article)(w, r)
		case 9, 10:
			feed := fmt.Sprintf(`{"terms": %q, "items": %q}`, strings.Repeat("x", 300), words(rand.N(500)))
			serve("application/json", feed)(w, r)
		case 11:
			serve("application/json", fmt.Sprintf(`{"now": %d}`, now.Unix()))(w, r)
		case 12:
			serve("text/javascript", fmt.Sprintf("var built = %d", now.Unix()))(w, r)
		case 13: // one of three banners
			serve("image/png", string(randomBytes(9000)[rand.N(3)*3000:]))(w, r)
		case 14:
			serve("application/octet-stream", nonce+string(randomBytes(2000)))(w, r)
		case 15:
			serve("application/rss+xml", "<rss>"+words(rand.N(300))+"</rss>")(w, r)
		case 16:
			serve("text/plain", "your address is "+r.RemoteAddr)(w, r)
		case 17:
			file(randomBytes(80<<10))(w, r)
		case 18:
			events(2)(w, r)
		default:
			page(article)(w, r)
		}
	}
}

func TestNoFalseAlarms(t *testing.T) {
	n := lab.StartSealed(t)
	var hosts []string
	for i := range 200 {
		hosts = append(hosts, fmt.Sprintf("site%d.test", i))
		n.Origin.Handle(hosts[i], variedSite(i))
	}
	for i := range 3 {
		n.Origin.Handle(fmt.Sprintf("ads%d.test", i), serve("text/javascript", `document.body.append("Buy now")`))
	}
	n.Origin.Handle("ads3.test", http.NotFound)
	n.Origin.Handle("flaky.test", func(w http.ResponseWriter, r *http.Request) {
		if rand.N(3) == 0 {
			panic(http.ErrAbortHandler)
		}
		serve("application/json", "{}")(w, r)
	})
	b := newBench(t, n, "--pages 200", hosts...)
	ways := lab.StartInspector(t, n, "squid", lab.Setup{Level: lab.Good}).Ways
	for i := range 5 {
		got := b.pvp(t, ways[i%len(ways)], "--pages 200")
		lab.Says(t, got.summary, "200 of 200 URLs", "100 loaded whole")
		for host, r := range got.byHost {
			for _, f := range r.PVP.Findings {
				if f.Severity == result.SeverityFail {
					t.Errorf("run %d, %s: %+v", i+1, host, f)
				}
			}
		}
	}
}
