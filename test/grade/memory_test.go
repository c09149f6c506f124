//go:build lab && !race

package grade

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/origin"
)

// The limit is that of deploy/origin.yaml.
func TestOriginStaysWithinItsMemory(t *testing.T) {
	const limitKiB = 256 << 10
	n := newInternet(t)
	pid := startOrigin(t, trusted(n)...).Process.Pid
	const host = " HTTP/1.1\r\nHost: a.origin.test\r\n"
	requests := []struct{ start, repeated string }{
		{"GET /" + host, ""},
		{"GET /" + host + "A: ", "a"},
		{"POST /upload" + host + "Transfer-Encoding: chunked\r\n\r\n", "1\r\na\r\n"},
		{"GET /bytes/1000000000" + host + "\r\n", ""},
		{"\x16\x03\x01\x40\x00\x01\x00\xff\xff", "\xff"},
	}
	end := time.Now().Add(3 * time.Second)
	var group sync.WaitGroup
	for i := range 4 * origin.MaxConnections {
		group.Go(func() {
			conn, err := net.Dial("tcp", address+[]string{":80", ":443"}[i%2])
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			_ = conn.SetDeadline(end)
			request := requests[i%len(requests)]
			if i%2 == 1 && request.start[0] != 0x16 {
				conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true, ServerName: fmt.Sprint("a", i, ".origin.test")})
			}
			_, err = io.WriteString(conn, request.start)
			for more := strings.Repeat(request.repeated, 1024); err == nil && time.Now().Before(end); {
				_, err = io.WriteString(conn, more)
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	group.Wait()
	lab.NewShell(t, "").Run(0, "curl -sf --cacert "+n.OriginCA+" https://a.origin.test/ | grep -q marker")
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Fatal(err)
	}
	peak, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]))
	if err != nil || peak > limitKiB {
		t.Errorf("the origin took %d KiB: %v", peak, err)
	}
	t.Logf("%d MiB", peak>>10)
}
