//go:build lab

package checks

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

// events sends so many events, or never ends.
func events(count int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := 0; i != count && r.Method == http.MethodGet && r.Context().Err() == nil; i++ {
			_, _ = fmt.Fprintf(w, "data: %d\n\n", i)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(200 * time.Millisecond)
		}
	}
}

// greeter is a WebSocket server that answers pings, and sends a message once the upgrade has been passed on.
func greeter(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") == "" {
		http.Error(w, "WebSocket only", http.StatusUpgradeRequired)
		return
	}
	r.Header.Set("Connection", "Upgrade") // as lenient servers do; e2guardian rewrites it
	websocket.Handler(func(socket *websocket.Conn) {
		time.AfterFunc(50*time.Millisecond, func() { _, _ = io.WriteString(socket, "greetings") })
		_, _ = io.Copy(io.Discard, socket)
	}).ServeHTTP(w, r)
}

func startGRPC(t *testing.T, n *lab.Internet, host string) {
	const address = "127.0.10.30"
	l, err := net.Listen("tcp", address+":443")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(n.Origin.CA.Leaf(host))))
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	go func() { _ = server.Serve(l) }()
	t.Cleanup(server.Stop)
	n.Resolver.Set(host, "A "+address)
}

const upgrade = "--http1.1 -i -H 'Connection: Upgrade' -H 'Upgrade: websocket' -H 'Sec-WebSocket-Version: 13' " +
	"-H 'Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==' -H 'Origin: https://socket.test' "

// curlProtocols returns what curl gets of the socket, the endless stream, a gRPC call and the HTTP/2 site.
func (b bench) curlProtocols(t *testing.T, way lab.Way) (socket, stream, call, http2 string) {
	// Privoxy makes a key for each new host, which takes longer than these requests may.
	b.curl(t, way, "-m 10 -I https://socket.test/ https://endless.test/ https://events.test/ https://chat.test/")
	line := ""
	for name, args := range map[string]string{
		"socket": upgrade + "https://socket.test/live", "stream": "https://endless.test/", "http2": "https://h2.test/",
		"call": "-i -H 'Content-Type: application/grpc' --data-binary @empty.grpc " +
			"https://grpc.test/grpc.health.v1.Health/Check",
	} {
		line += way.Command("curl -sN -m 1 --cacert both.pem "+args) + " >" + name + " & "
	}
	b.shell(t).Run(0, line+"wait")
	return b.sh.Read("socket"), b.sh.Read("stream"), b.sh.Read("call"), b.sh.Read("http2")
}

// Each inspector is tried as it comes, and then with the remedies that pure gave.
func TestProtocols(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("socket.test", greeter)
	n.Origin.Handle("chat.test", page(`<script>new WebSocket("wss://socket.test/chat")</script>`))
	n.Origin.Handle("endless.test", events(-1))
	n.Origin.Handle("events.test", events(4))
	startGRPC(t, n, "grpc.test")
	n.Origin.ServeOnlyHTTP2("h2.test", page("over HTTP/2"))
	b := newBench(t, n, "", "wss://socket.test/live", "chat.test", "endless.test", "events.test", "grpc.test", "h2.test")
	lab.WriteFile(b.sh.Dir, "empty.grpc", "\x00\x00\x00\x00\x00")
	base := byHost(t, b.sh.Read("base.ndjson"))
	for _, host := range []string{"socket.test", "endless.test"} {
		if r := base[host]; r.PVI.Verdict != record.VerdictBoth || r.Skip != nil {
			t.Errorf("%s is a working site: %+v", host, r.PVI)
		}
	}

	needHTTP2 := []string{"grpc.test", "h2.test"}
	for _, test := range []struct {
		name   string
		setup  lab.Setup
		socket string // the cause, if it is broken
		held   bool
		http2  bool
		remedy string
	}{
		{"squid", lab.Setup{}, "upgrade-removed", false, false, "http_upgrade_request_protocols websocket allow all"},
		{"squid", lab.Setup{Level: lab.Good, Bypass: needHTTP2}, "", false, true, ""},
		{"mitmproxy", lab.Setup{Extra: []string{"--set", "http2=false"}}, "", true, false, "stream_large_bodies=1"},
		{"mitmproxy", lab.Setup{Level: lab.Good}, "", false, true, ""},
		{"e2guardian", lab.Setup{}, "no-pong", true, false, "exclude the host from decryption"},
		{
			"e2guardian", lab.Setup{Bypass: append(needHTTP2, "socket.test", "endless.test", "events.test")},
			"", false, true, "",
		},
		{"privoxy", lab.Setup{}, "", true, false, "Privoxy: -filter"},
		{"privoxy", lab.Setup{Level: lab.Good, Bypass: needHTTP2}, "", false, true, ""},
		{"sslsplit", lab.Setup{}, "upgrade-removed", false, false, "pass the Upgrade header"},
	} {
		lab.EachWay(t, n, test.name, test.setup, func(t *testing.T, way lab.Way) {
			socket, first, call, http2 := b.curlProtocols(t, way)
			if strings.Contains(socket, " 101 ") == (test.socket == "upgrade-removed") ||
				strings.Contains(socket, "greetings") != (test.socket == "") || strings.Contains(first, "data: 0") == test.held ||
				strings.Contains(call, "grpc-status: 0") != test.http2 || strings.Contains(http2, "over HTTP/2") != test.http2 {
				t.Fatalf("curl sees otherwise: %q %q %q %q", socket, first, call, http2)
			}

			got := b.pvp(t, way, "--timeout 1500ms")
			only := func(is bool, finding string) []string {
				if is {
					return []string{finding}
				}
				return nil
			}
			for _, host := range []string{"socket.test", "chat.test"} {
				got.want(t, host, "", only(test.socket != "", "fail websocket-broken "+test.socket)...)
			}
			for _, host := range []string{"endless.test", "events.test"} {
				got.want(t, host, "", only(test.held, "fail stream-buffered")...)
			}
			cause := "no-http2"
			// SSLsplit shakes hands with the site first, which hangs up before or after our own handshake has ended.
			if test.name == "sslsplit" && got.byHost["grpc.test"].PVP.LastHop().TLS == nil {
				cause = "http2-only"
			}
			got.want(t, "grpc.test", "", only(!test.http2, "fail grpc-broken "+cause)...)
			got.want(t, "h2.test", "", only(!test.http2, "fail grpc-broken http2-only")...)
			lab.Says(t, b.shell(t).Run(0, "pure report out.ndjson --format json").Stdout, test.remedy)
			if !test.http2 {
				lab.Says(t, b.shell(t).Run(0, "pure exclusions out.ndjson").Stdout, "grpc.test\nh2.test")
			}
		})
	}
}

func TestPlansLeaveOutSocketsAndEndlessStreams(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("socket.test", greeter)
	n.Origin.Handle("endless.test", events(-1))
	b := newBench(t, n, "", "wss://socket.test/", "endless.test", "a.test")
	b.pvp(t, lab.Way{Proxy: n.DUT.URL}, "")
	planned := byHost(t, b.sh.Run(0, "pure plan out.ndjson --out run").Stdout)
	for host, r := range planned {
		if r.Plan != nil && host != "a.test" {
			t.Errorf("%s is in the plan", host)
		}
	}
	if planned["a.test"].Plan == nil {
		t.Error("a.test is not in the plan")
	}
}
