//go:build lab

package harduse

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

const listenLine = "pure discover --listen tcp://127.0.0.1:0 --min-clients 1 --save out/seen.ndjson"

// listener is a discover that listens, and has said on which address.
type listener struct {
	desk
	cmd     *exec.Cmd
	address string
}

func newListenDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{Shell: lab.NewShell(t, ""), t: t}
	d.Run(0, "mkdir -p tmp state out")
	d.Env = append(d.Env, "TMPDIR="+d.Dir+"/tmp")
	return d
}

func (d desk) listen(before string) listener {
	l := listener{desk: d, cmd: d.Command(before + "exec " + listenLine + " 2>said")}
	if err := l.cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _ = l.cmd.Process.Kill() })
	lab.WaitFor(d.t, "the listener", func() error {
		found := regexp.MustCompile(`tcp://(\S+)\n`).FindStringSubmatch(d.Read("said"))
		if found == nil {
			return fmt.Errorf("it said %q", d.Read("said"))
		}
		l.address = found[1]
		return nil
	})
	return l
}

// deliver returns once the listener has read all of text, however busy the machine is.
func (l listener) deliver(text string) {
	conn := l.send(text).(*net.TCPConn)
	_ = conn.CloseWrite()
	_, _ = conn.Read(make([]byte, 1))
}

// send leaves its connection open.
func (l listener) send(text string) net.Conn {
	conn, err := net.Dial("tcp", l.address)
	if err == nil {
		l.t.Cleanup(func() { _ = conn.Close() })
		_, err = conn.Write([]byte(text))
	}
	if err != nil {
		l.t.Fatal(err)
	}
	return conn
}

func (l listener) stop(code int, words ...string) {
	l.t.Helper()
	_ = l.cmd.Process.Signal(os.Interrupt)
	_ = l.cmd.Wait()
	for _, word := range words {
		if said := l.Read("said"); !strings.Contains(said, word) || l.cmd.ProcessState.ExitCode() != code {
			l.t.Fatalf("%v, want %d and %q:\n%s", l.cmd.ProcessState, code, word, said)
		}
	}
}

func message(n int) string {
	return fmt.Sprintf("<166>%%ASA-5-304001: 10.1.1.1 Accessed URL 192.0.2.1:http://h%d.test/\n", n)
}

func TestAListenerNeedsRoomAtTheStartAndIsRescuedAtTheEnd(t *testing.T) {
	for _, full := range []string{"tmp", "state"} {
		t.Run(full, func(t *testing.T) {
			d := newListenDesk(t)
			d.Run(0, "mount -t tmpfs -o size=16m lab "+full)
			t.Cleanup(func() { d.Run(0, "umount -l "+full) })
			l := d.listen("")
			d.fill(full)
			var all strings.Builder
			for n := range 20_000 {
				all.WriteString(message(n))
			}
			l.deliver(all.String())
			l.stop(1, noSpace, "20000 records were rescued", "out/seen.ndjson")
			if said := d.Run(1, listenLine+" --for 1h").Stderr; !strings.Contains(said, "nothing was started") {
				t.Error(said)
			}
			d.Run(0, "rm "+full+"/filler; test $(pure discover out/seen.ndjson --min-clients 1 | wc -l) = 20000")
		})
	}
}

func TestAListenerWithTooFewDescriptorsReadsEverySenderAndSaysSo(t *testing.T) {
	l := newListenDesk(t).listen("ulimit -n 64; ")
	for n := range 100 {
		l.send(message(n))
	}
	l.stop(0, "events 100", "ulimit -n", "syslog-lost")
}
