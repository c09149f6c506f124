package browser

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
)

// relayTo starts a relay and returns it, with a client that uses it as Chromium does.
func relayTo(t *testing.T, server *httptest.Server, allowed string) (*relay, *http.Client) {
	t.Cleanup(server.Close)
	policy := netpath.Policy{AllowNets: []netip.Prefix{netip.MustParsePrefix(allowed)}}
	path, err := netpath.New(netpath.Options{}, policy, time.Minute, func(string) bool { return false })
	if err != nil {
		t.Fatal(err)
	}
	r, err := startRelay(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.server.Close() })
	client := server.Client()
	client.Transport.(*http.Transport).Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(r.url) }
	return r, client
}

func download(client *http.Client, url string) (size int64, ok bool) {
	response, err := client.Get(url)
	if err != nil {
		return 0, false
	}
	defer response.Body.Close()
	size, err = io.Copy(io.Discard, response.Body)
	return size, err == nil && response.StatusCode == http.StatusOK
}

func TestRelayLimits(t *testing.T) {
	for name, serve := range map[string]func(http.Handler) *httptest.Server{
		"plain": httptest.NewServer, "tunnel": httptest.NewTLSServer,
	} {
		t.Run(name, func(t *testing.T) {
			const page = maxVisitBytes * 2 / 3
			var requests atomic.Int64
			handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				_, _ = w.Write(make([]byte, page))
			})
			server := serve(handler)
			r, client := relayTo(t, server, "127.0.0.2/32")
			r.admitted.Store(server.Listener.Addr().String(), true)
			if _, ok := download(client, server.URL); ok || requests.Load() > 0 {
				t.Error("an address that the guard closes was reached")
			}

			server = serve(handler)
			r, client = relayTo(t, server, "127.0.0.1/32")
			if _, ok := download(client, server.URL); ok || requests.Load() > 0 {
				t.Error("an origin that was not admitted was reached")
			}
			r.admitted.Store(server.Listener.Addr().String(), true)
			if size, ok := download(client, server.URL); !ok || size != page {
				t.Errorf("an admitted origin gave %d bytes", size)
			}
			if size, ok := download(client, server.URL); ok || page+size > maxVisitBytes {
				t.Errorf("the visit went on to %d bytes", page+size)
			}
		})
	}
}

func TestAVisitWithoutChromiumIsUnavailable(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	installed := programs
	programs = programs[:1] // the others include absolute paths
	t.Cleanup(func() { programs = installed })
	b, err := New(Defaults(), nil)
	if err == nil {
		_, err = b.Visit(t.Context(), record.VerdictBrowser, "https://a.test/", nil)
	}
	if !errors.Is(err, ErrUnavailable) {
		t.Error(err)
	}
}
