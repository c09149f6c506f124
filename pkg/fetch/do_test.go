package fetch

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"pure.example/pure/pkg/netpath"
)

// echo answers an upgrade by sending back what it gets, and anything else with an endless body.
func echo(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	if r.Header.Get("Upgrade") == "" {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%-20s", r.Method+" "+r.Header.Get("Range")+string(body))
		_ = control.Flush()
		<-r.Context().Done()
	} else if conn, _, err := control.Hijack(); err == nil {
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.Copy(conn, conn)
	}
}

func TestDo(t *testing.T) {
	n := start(t)
	n.Origin.Handle("a.test", echo)
	c := client(t, n, netpath.Options{Proxy: n.Egress.URL}, long)
	upgrade := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}
	for _, test := range []struct {
		url  string
		call Call
		size int
		want string
	}{
		{"https://a.test/", Call{Header: http.Header{"Range": {"bytes=0-9"}}}, 20, "200 GET bytes=0-9"},
		{"http://a.test/", Call{Body: []byte("data")}, 20, "200 POST data"},
		{"https://a.test/", Call{Limit: short}, 21, "timeout/body GET"},
		{"https://a.test/", Call{Header: upgrade}, 4, "101 ping"},
		{"https://a.test/", Call{Header: upgrade, Limit: short}, 5, "timeout/body ping"},
		{"https://a.test/logout", Call{}, 1, "unsafe/guard"},
		{"https://127.0.0.2/", Call{}, 1, "address/guard"},
	} {
		var got []byte
		test.call.Read = func(response *http.Response) (err error) {
			if socket, ok := response.Body.(io.Writer); ok {
				fmt.Fprint(socket, "ping")
			}
			got, err = io.ReadAll(io.LimitReader(response.Body, int64(test.size)))
			return err
		}
		res := must(c.Do(t.Context(), Request{URL: test.url}, test.call))
		if got := strings.TrimSpace(end(res) + " " + string(got)); got != test.want {
			t.Errorf("%s: %q, want %q", test.url, got, test.want)
		}
	}
}
