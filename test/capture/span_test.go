//go:build lab

// Package capture has real clients browse across a link, while the real binary listens to it.
package capture

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

const gateway = "10.99.255.1"

// link is a client in a namespace of its own, and every site at the other end of its cable.
type link struct {
	*lab.Shell
	node   lab.Node
	origin *lab.Origin
}

func newLink(t *testing.T) *link {
	l := &link{Shell: lab.NewShell(t, "discover: {min_clients: 1}\n"), node: lab.NewNode(t)}
	l.origin = lab.StartOrigin(gateway+":443", gateway+":80")
	t.Cleanup(l.origin.Close)
	lab.WriteFile(l.Dir, "ca.pem", string(l.origin.CA.PEM()))
	return l
}

func (l *link) curl(args string) {
	l.Run(0, strings.Join(l.node.In("curl -fsS -o /dev/null --cacert ca.pem --connect-to ::"+gateway+":", args), " "))
}

// chromium resolves only the lab's sites, so its own calls home reach no wire.
func (l *link) chromium(args string) {
	key := sha256.Sum256(l.origin.CA.Leaf("any.test").Leaf.RawSubjectPublicKeyInfo)
	l.Run(
		0,
		strings.Join(
			l.node.In("timeout 120 chromium-headless-shell --no-sandbox --disable-gpu --user-data-dir=$(mktemp -d) --dump-dom",
				"--host-resolver-rules='MAP *.test "+gateway+", MAP * ~NOTFOUND'",
				"--ignore-certificate-errors-spki-list="+base64.StdEncoding.EncodeToString(key[:]), args),
			" ",
		),
	)
}

// job is a command line in a process group of its own, as a terminal would start it.
type job struct {
	signal func(syscall.Signal)
	wait   func() (code int)
}

// start runs a line until its standard error, the file NAME.err, holds ready.
func (l *link) start(t *testing.T, name, line, ready string) job {
	cmd := l.Command(fmt.Sprintf("exec >%s.out 2>%[1]s.err; %s", name, line))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	j := job{
		signal: func(s syscall.Signal) { _ = syscall.Kill(-cmd.Process.Pid, s) },
		wait:   sync.OnceValue(func() int { _ = cmd.Wait(); return cmd.ProcessState.ExitCode() }),
	}
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			j.signal(syscall.SIGKILL)
			j.wait()
		}
	})
	l.waitFor(t, name+".err", ready)
	return j
}

func (l *link) waitFor(t *testing.T, file, text string) {
	lab.WaitFor(t, text, func() error {
		if said := l.Read(file); !strings.Contains(said, text) {
			return errors.New(said)
		}
		return nil
	})
}

// interrupt presses Ctrl-C, and wants exactly these URLs.
func (l *link) interrupt(t *testing.T, j job, name string, want ...string) {
	t.Helper()
	j.signal(syscall.SIGINT)
	code := j.wait()
	if got := slices.Sorted(slices.Values(strings.Fields(l.Read(name + ".out")))); code != 0 ||
		!slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s exited %d with %q, want %q\n%s", name, code, got, want, l.Read(name+".err"))
	}
}

func TestSpanListsExactlyTheSites(t *testing.T) {
	l := newLink(t)
	lab.StartHTTP3(t, l.origin)
	want := map[string]string{
		"http://curl1.test/a/page?x=1": "HTTP/1.1", "https://curl1-tls.test/": "HTTP/1.1", "https://curl2.test/": "HTTP/2.0",
		"http://chromium1.test/start": "HTTP/1.1", "https://chromium2.test/": "HTTP/2.0",
		"https://chromium3.test/": "HTTP/3.0",
	}
	var served sync.Map
	for url := range want {
		l.origin.Handle(strings.Split(url, "/")[2], func(w http.ResponseWriter, r *http.Request) {
			served.Store(url, r.Proto)
			lab.Page(w, http.StatusOK, "A site")
		})
	}
	// Several interfaces show each packet again.
	one := l.start(t, "one", "exec pure discover -o urls --span "+l.node.Name, "capturing on")
	all := l.start(t, "all", "exec pure discover --span bench,"+l.node.Name+" --span any --save all.ndjson",
		"capturing on "+l.node.Name)
	l.curl("'http://curl1.test/a/page?x=1'")
	l.curl("--http1.1 https://curl1-tls.test/hidden")
	l.curl("--http2 https://curl2.test/hidden")
	l.chromium("http://chromium1.test/start")
	for range 5 { // each with another dummy ECH extension
		l.chromium("https://chromium2.test/hidden")
	}
	l.chromium("--enable-quic --origin-to-force-quic-on=chromium3.test:443 https://chromium3.test/hidden")
	for url, protocol := range want {
		if got, _ := served.Load(url); got != protocol {
			t.Errorf("%s went over %v, want %s", url, got, protocol)
		}
	}
	l.interrupt(t, one, "one", slices.Collect(maps.Keys(want))...)
	if said := l.Read("one.err"); !strings.Contains(said, "dropped no packet") {
		t.Error(said)
	}
	l.interrupt(t, all, "all")
	l.Run(
		0,
		`jq -es 'length == 6 and all(.sources == ["span"] and .skip == null and (.hits == 1 or (.host | `+
			`test("chromium"))))' all.ndjson`,
	)
}

// Without -U tcpdump writes nothing, not even its header, until Ctrl-C.
func TestCtrlCOnTcpdump(t *testing.T) {
	l := newLink(t)
	for name, flags := range map[string]string{"buffered": "-i " + l.node.Name, "any": "-U -i any"} {
		j := l.start(
			t,
			name,
			fmt.Sprintf(
				"trap : INT; tcpdump -Z root -s 4000 -B 16384 --immediate-mode -l --print -nA %s -w /dev/fd/3 3>&1 >%s.seen | "+
					"pure discover -o urls --state %[2]s.state",
				flags,
				name,
			),
			"listening on",
		)
		l.Run(0, "timeout 120 sh -c 'until test -d "+name+".state; do sleep 0.05; done'") // pure is ready for a signal
		l.curl("http://piped.test/page")
		l.waitFor(t, name+".seen", "Host: piped.test")
		l.interrupt(t, j, name, "http://piped.test/page")
	}
}

// A signal is no way to end a pipe of anything else.
func TestCtrlCOnText(t *testing.T) {
	l := newLink(t)
	j := l.start(t, "text",
		"trap : INT; { yes a.test | head -n 100000; echo written >&2; exec sleep 600; } | pure discover", "written")
	j.signal(syscall.SIGINT)
	if j.wait() != 1 || l.Read("text.out") != "" {
		t.Errorf("exited %d: %s", j.wait(), l.Read("text.err"))
	}
}

func TestDropsAreReported(t *testing.T) {
	l := newLink(t)
	l.origin.Handle("big.test", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 100<<20)) })
	j := l.start(t, "slow", "exec pure discover -o urls --span "+l.node.Name, "capturing on")
	j.signal(syscall.SIGSTOP)
	l.curl("http://big.test/file")
	j.signal(syscall.SIGCONT)
	l.interrupt(t, j, "slow", "http://big.test/file")
	if said := l.Read("slow.err"); !strings.Contains(said, "packets lost in the kernel") ||
		!strings.Contains(said, "capture-lost") {
		t.Error(said)
	}
}

func TestSilentLink(t *testing.T) {
	l := newLink(t)
	l.Run(0, "ip link add tap0 type veth peer name tap1 && for i in tap0 tap1; do ip link set $i addrgenmode none; done")
	t.Cleanup(func() { l.Run(0, "ip link del tap0") })
	l.Run(0, "pure discover --span tap0 2>&1 | grep 'tap0 is down'")
	l.Run(0, "ip link set tap0 up; ip link set tap1 up")
	l.Run(0, "setpriv --bounding-set -net_raw pure discover --span tap0 2>&1 | grep CAP_NET_RAW")
	if r := l.Run(1, "pure discover --span tap0 --for 300ms"); !strings.Contains(r.Stderr, "no packet came") {
		t.Error(r.Stderr)
	}

	// It is promiscuous only while it runs, never sends, and its silence does not cost the listener's URLs.
	j := l.start(t, "both", "exec pure discover -o urls --span tap0 --listen udp://127.0.0.1:5514", "capturing on")
	l.waitFor(t, "both.err", "listening on")
	l.Run(0, "ip -d link show tap0 | grep 'promiscuity 1'")
	l.Run(
		0,
		"bash -c 'echo 1792411200.000 5 10.0.0.1 TCP_MISS/200 9 GET http://logged.test/ - HIER_DIRECT/192.0.2.1 "+
			"text/html >/dev/udp/127.0.0.1/5514'",
	)
	l.interrupt(t, j, "both", "http://logged.test/")
	l.Run(0, "ip -d -s -j link show tap0 | jq -e '.[0] | .promiscuity == 0 and .stats64.tx.packets == 0'")
}
