package fetch

import (
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"testing"
	"time"
)

func TestAPageThatComesBeforeTheRequestIsItsAnswer(t *testing.T) {
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	go func() { _, _ = io.WriteString(theirs, "HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n") }()
	cn := new(conn)
	cn.attach(ours)
	defer cn.close()
	// This stands for a busy machine, on which the request leaves late.
	late := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { time.Sleep(50 * time.Millisecond) }}
	ctx := httptrace.WithClientTrace(t.Context(), late)
	response, err := cn.http.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://a.test/", nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("the status is %d", response.StatusCode)
	}
}
