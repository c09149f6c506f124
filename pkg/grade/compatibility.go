package grade

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/websocket"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

// feature is something that works against the origin when no firewall is in the way.
type feature struct {
	id, what string
	site     string // the origin's case
	check    string // the row of the check table whose id, severity and remedy it has, if any
	remedy   string
	test     func(context.Context, *client) error
}

const (
	exclude       = "update the firewall, or exclude from decryption the hosts that need this"
	downloadSize  = 8 << 20
	uploadSize    = 1 << 20
	transferLimit = time.Minute // a slow link is no fault
	echoWait      = 1500 * time.Millisecond
)

var features = []feature{
	{"event-stream", "event streams", origin.Sound, "stream-buffered", "", testEvents},
	{"websocket", "WebSockets", origin.Sound, "websocket-broken", "", testWebSocket},
	{"split-hello", "a ClientHello that comes in two parts", "split", "", exclude, testSplitHello},
	{"http2", "HTTP/2", origin.Sound, "", exclude, testHTTP2},
	{"grpc", "gRPC", origin.Sound, "grpc-broken", "", testGRPC},
	{"range", "range requests", origin.Sound, "range-broken", "", testRange},
	{"large-download", "large downloads", origin.Sound, "body-changed", "", testDownload},
	{"upload", "uploads", origin.Sound, "", "raise the firewall's limit on request bodies", testUpload},
	{"client-certificate", "client certificates", "client-certificate", "",
		"exclude from decryption the hosts that ask for one", testClientCertificate},
	{"tls13-only", "sites that have only TLS 1.3", "tls13-only", "", exclude, testFront},
	{"post-quantum", "sites that have only post-quantum key exchange", "post-quantum", "", exclude, testLargeHello},
	{"large-hello", "the large ClientHello of today's browsers", "large", "", exclude, testLargeHello},
	{"unknown-alpn", "a ClientHello that names an unknown protocol", "alpn", "", exclude, testUnknownALPN},
}

func (f feature) finding(evidence string) result.Finding {
	found := result.Finding{
		ID: "incompatible", Cause: f.id, Severity: result.SeverityWarn,
		Title: "The firewall breaks " + f.what + ".", Evidence: evidence, Remedy: f.remedy,
	}
	for _, c := range check.All {
		if c.ID == f.check {
			found.ID, found.Cause, found.Severity, found.Remedy = c.ID, "", c.Severity, c.Remedy
		}
	}
	return found
}

// tryFeature calls a feature broken only if a sound site still works afterwards.
func (g *grader) tryFeature(ctx context.Context, f feature) (result.CaseOutcome, string) {
	_, broken := twice(ctx, func(ctx context.Context) (bool, error) { return true, f.test(ctx, g.newClient(f.site)) })
	if broken == nil {
		return result.CaseWorks, ""
	}
	if timedOut(broken) {
		return result.CaseUntested, broken.Error()
	}
	if _, err := twice(ctx, g.newClient(origin.Sound).front); err != nil {
		return result.CaseUntested, "a sound site fails too: " + err.Error()
	}
	return result.CaseBroken, broken.Error()
}

func testFront(ctx context.Context, c *client) error {
	v, err := c.front(ctx)
	if err == nil && !v.decrypted() {
		return errors.New("it passes without being decrypted")
	}
	return err
}

func testSplitHello(ctx context.Context, c *client) error {
	c.split = true
	return testFront(ctx, c)
}

func testLargeHello(ctx context.Context, c *client) error {
	c.config.CurvePreferences = nil
	return testFront(ctx, c)
}

func testUnknownALPN(ctx context.Context, c *client) error {
	c.config.NextProtos = []string{"pure-unknown", "http/1.1"}
	return testFront(ctx, c)
}

func testHTTP2(ctx context.Context, c *client) error {
	c.config.NextProtos = []string{"h2", "http/1.1"}
	v, err := c.front(ctx)
	if err == nil && (v.NegotiatedProtocol != "h2" || v.Protocol != "HTTP/2.0") {
		return errors.New("the firewall falls back to HTTP/1.1")
	}
	return err
}

func testGRPC(ctx context.Context, c *client) error {
	if err := testHTTP2(ctx, c); err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	empty := io.NewSectionReader(strings.NewReader("\x00\x00\x00\x00\x00"), 0, 5)
	return c.do(ctx, origin.PathGRPC, header, empty, func(r *http.Response) error {
		err := wantBody(strings.NewReader(origin.GRPCServing))(r)
		if err == nil && r.Trailer.Get("Grpc-Status") != "0" {
			return errors.New("the call ends without grpc-status")
		}
		return err
	})
}

// wantBody returns a reader of responses that accepts only the given bytes.
func wantBody(body io.Reader) responseReader {
	return func(r *http.Response) error {
		want, _ := origin.Digest(body)
		got, err := origin.Digest(io.LimitReader(r.Body, downloadSize+1))
		if err != nil || got != want {
			return fmt.Errorf("status %d, without the bytes that the origin has", r.StatusCode)
		}
		return nil
	}
}

func testRange(ctx context.Context, c *client) error {
	return c.do(ctx, origin.PathBytes+"100000", http.Header{"Range": {"bytes=1000-1499"}}, nil,
		wantBody(io.NewSectionReader(origin.Bytes(100000), 1000, 500)))
}

func testDownload(ctx context.Context, c *client) error {
	c.limit = max(c.limit, transferLimit)
	return c.do(ctx, fmt.Sprint(origin.PathBytes, downloadSize), nil, nil, wantBody(origin.Bytes(downloadSize)))
}

func testUpload(ctx context.Context, c *client) error {
	c.limit = max(c.limit, transferLimit)
	digest, _ := origin.Digest(origin.Bytes(uploadSize))
	return c.do(ctx, origin.PathUpload, http.Header{"Content-Type": {"application/octet-stream"}},
		origin.Bytes(uploadSize), wantBody(strings.NewReader(digest)))
}

func testEvents(ctx context.Context, c *client) error {
	return c.do(ctx, origin.PathEvents, http.Header{"Accept": {"text/event-stream"}}, nil, func(r *http.Response) error {
		var arrivals []time.Time
		for lines := bufio.NewScanner(io.LimitReader(r.Body, maxAnswer)); lines.Scan(); {
			if lines.Text() == "data: "+origin.Marker(c.Token, c.host) {
				arrivals = append(arrivals, time.Now())
			}
		}
		switch {
		case len(arrivals) != 2:
			return fmt.Errorf("%d of 2 events arrive", len(arrivals))
		case arrivals[1].Sub(arrivals[0]) < origin.EventGap/4:
			return fmt.Errorf("events that were sent %v apart arrive together", origin.EventGap)
		}
		return nil
	})
}

func testWebSocket(ctx context.Context, c *client) error {
	config, err := websocket.NewConfig("wss://"+c.host+origin.PathWebSocket, "https://"+c.host)
	if err != nil {
		return err
	}
	config.Header = c.header(nil)
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	socket, err := websocket.NewClient(config, conn)
	if err != nil {
		return errors.New("the upgrade does not get its 101")
	}
	_ = conn.SetDeadline(time.Now().Add(echoWait))
	echo := make([]byte, len(c.run))
	_, _ = io.WriteString(socket, c.run)
	_, _ = io.ReadFull(socket, echo)
	if string(echo) != c.run {
		return errors.New("the upgrade gets 101, and a message gets no echo")
	}
	return nil
}

func testClientCertificate(ctx context.Context, c *client) error {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	t := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, t, t, public, key)
	if err != nil {
		return err
	}
	c.config.Certificates = []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
	v, err := c.front(ctx)
	if err == nil && !v.ClientCertificate {
		return errors.New("the origin asks for the client's certificate, and gets none")
	}
	return err
}

// tryContent fetches the EICAR file, and then its clean twin.
func (g *grader) tryContent(ctx context.Context) (result.CaseOutcome, string) {
	get := func(path, text string) error {
		_, err := twice(ctx, func(ctx context.Context) (bool, error) {
			return true, g.newClient(origin.Sound).do(ctx, path, nil, nil, wantBody(strings.NewReader(text)))
		})
		return err
	}
	refusal := get(origin.PathEICAR, origin.EICAR())
	if refusal == nil {
		return result.CasePassedOn, "the EICAR test file arrives whole"
	}
	if err := get(origin.PathClean, origin.CleanFile); err != nil {
		return result.CaseUntested, "its clean twin fails: " + err.Error()
	}
	return result.CaseBlocked, refusal.Error()
}
