//go:build lab

package checks

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// file serves data with ranges and no validator.
func file(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// bodyFaults does what scanners are known to do.
const bodyFaults = `
from mitmproxy import http
def request(flow):
    host = flow.request.pretty_host
    if host == "norange.test":
        flow.request.headers.pop("Range", None)
    if host == "refuserange.test" and "Range" in flow.request.headers:
        flow.response = http.Response.make(403)
def response(flow):
    body = flow.response.content
    flow.response.content = {
        "emptied.test": b"", "emptiedpage.test": b"", "zeroed.test": bytes(len(body)), "replaced.test": body[::-1],
        "halved.test": body[:len(body) // 2], "halvedpage.test": body[:len(body) // 2], "large.test": body[:2 << 20],
    }.get(flow.request.pretty_host, body)
`

func TestBodiesAndRanges(t *testing.T) {
	n := lab.StartSealed(t)
	want := map[string]string{
		"emptied.test": "body-changed emptied", "halved.test": "body-changed cut", "zeroed.test": "body-changed zeroed",
		"replaced.test": "body-changed replaced", "large.test": "body-changed cut",
		"emptiedpage.test": "body-changed emptied", "halvedpage.test": "body-changed cut",
		"norange.test": "range-broken ignored", "refuserange.test": "range-broken refused", "sound.test": "",
	}
	var hosts []string
	for host := range want {
		hosts = append(hosts, host)
		if !strings.HasSuffix(host, "page.test") {
			n.Origin.Handle(host, file(randomBytes(100<<10)))
		}
	}
	n.Origin.Handle("large.test", file(randomBytes(3<<20)))
	b := newBench(t, n, "", hosts...)
	// asCurlSees returns the start of the finding that curl's two requests call for.
	asCurlSees := func(t *testing.T, way lab.Way, host string) string {
		direct := b.shell(t).Run(0, "curl -sS --cacert "+n.OriginCA+" https://"+host).Stdout
		if b.curl(t, way, "https://"+host).Stdout != direct {
			return "body-changed"
		}
		if !strings.HasSuffix(host, "page.test") && b.curl(t, way, "-r 0-9 https://"+host).Stdout != direct[:10] {
			return "range-broken"
		}
		return ""
	}

	lab.EachWay(t, n, "mitmproxy", lab.Setup{Addon: bodyFaults}, func(t *testing.T, way lab.Way) {
		got := b.pvp(t, way, "")
		for host, finding := range want {
			id, _, _ := strings.Cut(finding, " ")
			if seen := asCurlSees(t, way, host); seen != id {
				t.Errorf("%s: curl sees %q", host, seen)
			}
			r := got.byHost[host]
			if changed := id == "body-changed"; changed != (r.PVP.Outcome == "changed") || changed != (r.Skip != nil) {
				t.Errorf("%s: the outcome is %s, and the skip %+v", host, r.PVP.Outcome, r.Skip)
			}
			if id == "" {
				got.want(t, host, "")
			} else {
				got.want(t, host, "", "fail "+finding)
			}
		}
	})
	rules := []string{
		"acl norange dstdomain -n norange.test", "request_header_access Range deny norange",
		"acl large dstdomain -n large.test", "reply_body_max_size 512 KB large",
	}
	// Without a length, Squid cuts a file that is too large and does not refuse it.
	n.Origin.Handle("large.test", serve("application/octet-stream", string(randomBytes(3<<20))))
	lab.EachWay(t, n, "squid", lab.Setup{Extra: rules}, func(t *testing.T, way lab.Way) {
		got := b.pvp(t, way, "")
		for host, finding := range map[string]string{"norange.test": want["norange.test"], "large.test": want["large.test"]} {
			got.want(t, host, "", "fail "+finding)
			if seen := asCurlSees(t, way, host); seen == "" || !strings.HasPrefix(finding, seen) {
				t.Errorf("%s: curl sees %q", host, seen)
			}
		}
	})
	n.Origin.Handle("large.test", file(randomBytes(3<<20)))
	for _, name := range lab.Inspectors {
		lab.EachWay(t, n, name, lab.Setup{}, func(t *testing.T, way lab.Way) {
			got := b.pvp(t, way, "")
			for host := range want {
				got.want(t, host, "")
			}
		})
	}
}

func TestSlowDownloads(t *testing.T) {
	n := lab.StartSealed(t)
	data := randomBytes(1 << 20)
	n.Origin.Handle("throttled.test", file(data))
	n.Origin.Handle("held.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		for range 8 {
			_, _ = w.Write(data)
			time.Sleep(100 * time.Millisecond)
		}
	})
	b := newBench(t, n, "", "throttled.test", "held.test")
	causeOf := func(r run, host string) string {
		r.want(t, host, "")
		for _, f := range r.byHost[host].PVP.Findings {
			if f.ID == "slow" {
				return f.Cause
			}
		}
		return ""
	}
	pool := []string{"acl slow dstdomain -n throttled.test", "delay_pools 1", "delay_class 1 1",
		"delay_parameters 1 100000/100000", "delay_access 1 allow slow"}
	for _, test := range []struct {
		name, host, cause string
		setup             lab.Setup
	}{
		{"squid", "throttled.test", "throttled-download", lab.Setup{Extra: pool}},
		{"squid", "throttled.test", "", lab.Setup{}},
		{"mitmproxy", "held.test", "held-download", lab.Setup{}},
		{"mitmproxy", "held.test", "", lab.Setup{Extra: []string{"--set", "stream_large_bodies=1m"}}},
	} {
		lab.EachWay(t, n, test.name, test.setup, func(t *testing.T, way lab.Way) {
			arrived := len(b.curl(t, way, "-m 0.6 https://"+test.host).Stdout)
			if (arrived < len(data)) != (test.cause != "") {
				t.Errorf("curl got %d bytes in 0.6 s", arrived)
			}
			if got := causeOf(b.pvp(t, way, "--timeout 2s"), test.host); got != test.cause {
				t.Errorf("the cause is %q, want %q", got, test.cause)
			}
		})
	}
}
