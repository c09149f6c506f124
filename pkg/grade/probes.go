package grade

import (
	"bufio"
	"bytes"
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
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

const (
	downloadSize  = 8 << 20
	uploadSize    = 1 << 20
	transferLimit = time.Minute // a slow link is no fault
	echoWait      = 1500 * time.Millisecond
)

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

func testUnknown(add unknownValue) func(context.Context, *client) error {
	return func(ctx context.Context, c *client) error {
		c.unknown = add
		return testFront(ctx, c)
	}
}

func testHTTP2(ctx context.Context, c *client) error {
	c.config.NextProtos = []string{"h2", "http/1.1"}
	v, err := c.front(ctx)
	if err == nil && (v.NegotiatedProtocol != "h2" || v.Protocol != "HTTP/2.0") {
		return &breakage{check.NoHTTP2, "the firewall falls back to HTTP/1.1"}
	}
	return err
}

func testGRPC(ctx context.Context, c *client) error {
	if err := testHTTP2(ctx, c); err != nil {
		return err
	}
	var health check.Health
	err := c.do(ctx, check.HealthPath, health.Call())
	if err == nil && (health.Status != "0" || string(health.Reply) != origin.GRPCServing) {
		return &breakage{check.NoGRPCStatus, "the call ends without the origin's reply and grpc-status"}
	}
	return err
}

// wantBody returns a call that accepts only the given bytes.
func wantBody(body io.Reader) fetch.Call {
	return fetch.Call{Read: func(r *http.Response) error {
		want, _ := origin.Digest(body)
		got, err := origin.Digest(io.LimitReader(r.Body, downloadSize+1))
		if got != want && !timedOut(err) {
			return fmt.Errorf("status %d, without the bytes that the origin has", r.StatusCode)
		}
		return err
	}}
}

func testRange(ctx context.Context, c *client) error {
	const size = 100000
	var partial check.Partial
	if err := c.do(ctx, fmt.Sprint(origin.PathBytes, size), partial.Call()); err != nil {
		return err
	}
	want, _ := io.ReadAll(io.NewSectionReader(origin.Bytes(size), check.RangeStart, check.RangeLength))
	if cause, evidence := partial.Fault(fetch.Digest(want)); cause != "" {
		return &breakage{cause, evidence}
	}
	return nil
}

func testDownload(ctx context.Context, c *client) error {
	c.limit = max(c.limit, transferLimit)
	return c.do(ctx, fmt.Sprint(origin.PathBytes, downloadSize), wantBody(origin.Bytes(downloadSize)))
}

func testUpload(ctx context.Context, c *client) error {
	c.limit = max(c.limit, transferLimit)
	body, _ := io.ReadAll(origin.Bytes(uploadSize))
	digest, _ := origin.Digest(bytes.NewReader(body))
	call := wantBody(strings.NewReader(digest))
	call.Header, call.Body = http.Header{"Content-Type": {"application/octet-stream"}}, body
	return c.do(ctx, origin.PathUpload, call)
}

func testEvents(ctx context.Context, c *client) error {
	read := func(r *http.Response) error {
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
	}
	return c.do(ctx, origin.PathEvents, fetch.Call{Header: http.Header{"Accept": {"text/event-stream"}}, Read: read})
}

// testWebSocket sends a message, which the check for other people's sites must not: that one only pings.
func testWebSocket(ctx context.Context, c *client) error {
	config, err := websocket.NewConfig("wss://"+c.host+origin.PathWebSocket, "https://"+c.host)
	if err != nil {
		return err
	}
	config.Header = c.header
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	socket, err := websocket.NewClient(config, conn)
	if err != nil {
		if failure := netpath.Explain(err, record.PhaseResponse); timedOut(failure) {
			return failure
		}
		return &breakage{check.UpgradeRemoved, "the upgrade does not get its 101"}
	}
	_ = conn.SetDeadline(time.Now().Add(echoWait))
	echo := make([]byte, len(c.run))
	_, _ = io.WriteString(socket, c.run)
	_, _ = io.ReadFull(socket, echo)
	if string(echo) != c.run {
		return &breakage{check.NoPong, "the upgrade gets 101, and a message gets no echo"}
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
			return true, g.newClient(origin.Sound).do(ctx, path, wantBody(strings.NewReader(text)))
		})
		return err
	}
	refusal := get(origin.PathEICAR, origin.EICAR())
	if refusal == nil {
		return result.CasePassedOn, "the EICAR test file arrives whole"
	}
	if timedOut(refusal) {
		return result.CaseUntested, refusal.Error()
	}
	if err := get(origin.PathClean, origin.CleanFile); err != nil {
		return result.CaseUntested, "its clean twin fails: " + err.Error()
	}
	return result.CaseBlocked, refusal.Error()
}
