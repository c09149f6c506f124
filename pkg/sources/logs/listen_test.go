package logs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

func TestListenerOnEveryTransport(t *testing.T) {
	ca, dir := lab.NewCA("Syslog CA"), t.TempDir()
	leaf := ca.Leaf("127.0.0.1")
	key, _ := x509.MarshalPKCS8PrivateKey(leaf.PrivateKey)
	o := Options{
		TLSCertFile: lab.WriteFile(dir, "cert",
			string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf.Leaf.Raw}))),
		TLSKeyFile: lab.WriteFile(dir, "key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var mu sync.Mutex
	heard, ready, done := map[string]int{}, make(chan string, 3), make(chan error)
	run := &record.Run{Now: now}
	go func() {
		done <- Listen(ctx, []string{"udp://127.0.0.1:0", "tcp://127.0.0.1:0", "tls://127.0.0.1:0"}, o, run,
			func(batch []sources.Sighting) {
				mu.Lock()
				defer mu.Unlock()
				for _, s := range batch {
					if time.Unix(s.At, 0).Sub(now).Abs() < time.Hour { // cachedDate by its arrival
						heard[string(s.URL)]++
					}
				}
			}, func(address string) { ready <- address[len("udp://"):] })
	}()
	udp, tcp, secure := <-ready, <-ready, <-ready

	message := func(name string) string {
		return "<166>%ASA-5-304001: 10.1.1.1 Accessed URL 192.0.2.1:http://" + name + ".test/"
	}
	counted := func(name string) string { return fmt.Sprint(len(message(name)), " ", message(name)) }
	send := func(conn net.Conn, err error) func(text string) {
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return func(text string) {
			if _, err := conn.Write([]byte(text)); err != nil {
				t.Fatal(err)
			}
		}
	}
	send(net.Dial("udp", udp))(message("udp"))
	send(net.Dial("tcp", tcp))(strings.Repeat(message("lines")+"\n", 5000) + strings.TrimSuffix(message("cut"), "st/"))
	send(net.Dial("tcp", tcp))(strings.Repeat(counted("counted"), 5000))
	send(tls.Dial("tcp", secure, &tls.Config{RootCAs: ca.Pool()}))(counted("tls") + counted("tls") + counted("cut")[:70])
	lab.WaitFor(t, "the messages", func() error {
		mu.Lock()
		defer mu.Unlock()
		if heard["http://udp.test/"] == 0 || heard["http://lines.test/"] < 5000 || heard["http://counted.test/"] < 4999 ||
			heard["http://tls.test/"] < 2 {
			return fmt.Errorf("%v", heard)
		}
		return nil
	})
	stop()
	err := <-done
	const want = "map[http://counted.test/:5000 http://lines.test/:5000 http://tls.test/:2 http://udp.test/:1]"
	if report := run.Report(); err != nil || fmt.Sprint(heard) != want || report.Counts[countCut] != 2 ||
		len(report.Flags) != 1 {
		t.Errorf("%v, %v, %+v", err, heard, report)
	}
}
