//go:build lab

package piepa

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

// tap stands between pure and its back ends, and strikes at one step. Every write to the journal
// is followed by one to the lease, so the steps are those of the journal too.
type tap struct {
	mu sync.Mutex
	trouble
	at, step int
	read     map[string]bool // since the last write
	struck   string          // the step, in words
	failing  string          // a back end
	pure     chan *process
}

// trouble is what happens at a step.
type trouble struct {
	after  bool // the back end has done the write, and its reply is on the way
	reads  bool // the first read of a back end after a write is a step too
	fails  bool // that back end fails from then on
	strike func(*bench, *process)
}

// pass counts a step, and reports whether the call may go on.
func (p *tap) pass(backEnd string, write, after bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if write {
		clear(p.read)
	}
	if p.at > 0 && after == p.after && (write || p.reads && !p.read[backEnd]) {
		p.read[backEnd] = !write
		if p.step++; p.step == p.at {
			p.struck = fmt.Sprintf("step %d (%s, write %t)", p.at, backEnd, write)
			if p.fails {
				p.failing = backEnd
			}
			if pure := <-p.pure; p.strike != nil {
				p.strike(pure.b, pure)
			}
		}
	}
	return p.failing != backEnd
}

func (p *tap) fail(backEnd string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failing == backEnd
}

func (p *tap) set(t trouble, at int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trouble, p.at, p.step, p.struck, p.failing = t, at, 0, "", ""
	p.read, p.pure = map[string]bool{}, make(chan *process, 1)
}

const writeMark = "Lab-Write"

// front returns a proxy for a back end that speaks HTTP or gRPC.
func (p *tap) front(
	t *testing.T, backEnd, target string, transport http.RoundTripper, isWrite func(*http.Request) bool,
) string {
	u, _ := url.Parse(target)
	proxy := &httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(u)
			r.Out.Header.Set("Authorization", "Bearer "+lab.PureToken)
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Header.Get(writeMark) != "" && !p.pass(backEnd, true, true) {
				return io.ErrUnexpectedEOF
			}
			if code := r.Header.Get("Grpc-Status"); code != "" { // an empty list, whose one frame the proxy splits
				r.Header.Del("Grpc-Status")
				r.Trailer = http.Header{"Grpc-Status": {code}}
			}
			return nil
		},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		write := isWrite(r)
		if write {
			r.Header.Set(writeMark, "yes")
		}
		beat := !write && strings.Contains(r.URL.Path, "/leases/") // it may come at any time, so it is no step
		if beat && !p.fail(backEnd) || !beat && p.pass(backEnd, write, false) {
			proxy.ServeHTTP(w, r)
		} else {
			http.Error(w, "out of order", http.StatusInternalServerError)
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// tapped returns a whole bench whose state directory is a small disk of its own.
func tapped(t *testing.T) (*bench, *tap) {
	b, p := newBench(t).withPods().withRouters("gobgp", "gobgp", "frr"), &tap{}
	b.workload("StatefulSet", "db", persona, "replicas: 1,", "")
	p.set(trouble{}, 0)

	cluster := p.front(t, "cluster", lab.ClusterURL, b.cluster.Transport, func(r *http.Request) bool {
		if r.Method == http.MethodPut { // a beat, which leaves the journal as it is, may come at any time
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			lease, _ := b.cluster.Call(http.MethodGet, r.URL.Path, "")
			return gjson.GetBytes(body, "metadata.annotations").Raw != gjson.Get(lease, "metadata.annotations").Raw
		}
		return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && !strings.HasSuffix(r.URL.Path, "reviews")
	})
	b.pods = strings.Replace(b.pods, b.cluster.Pure, b.file("kubeconfig", lab.Kubeconfig("http://"+cluster, "")), 1)
	grpc := &http.Transport{Protocols: new(http.Protocols)}
	grpc.Protocols.SetUnencryptedHTTP2(true)
	isChange := func(r *http.Request) bool { return strings.Contains(r.URL.Path, "AddPath") }
	b.routers[0] = fmt.Sprintf("{kind: gobgp, address: %q}", p.front(t, "gobgp", "http://"+b.gobgp.API, grpc, isChange))
	b.witness = fmt.Sprintf("{kind: gobgp, address: %q}",
		p.front(t, "witness", "http://"+b.upstream.(*lab.GoBGP).API, grpc, isChange))

	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !p.pass("frr", strings.Contains(r.URL.Path, "configure"), strings.Contains(r.URL.Path, "after")) {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(hook.Close)
	b.routers[1] = fmt.Sprintf("{kind: frr, command: [bash, %s]}", b.file("vtysh", fmt.Sprintf(`
ask() { exec 9<>/dev/tcp/%s; printf 'GET /%%s HTTP/1.0\r\n\r\n' "$1" >&9; read -r _ code _ <&9; test "$code" = 200; }
verb=${2%%%% *}
ask "$verb" && %s "$@" && { test "$verb" != configure || ask configure/after; }
`, strings.Replace(hook.Listener.Addr().String(), ":", "/", 1), strings.Join(b.frr.Vtysh, " "))))

	b.Run(0, "mkdir state && mount -t tmpfs -o size=16m lab state")
	t.Cleanup(func() { b.Run(0, "umount -l state") })
	b.ready(4).plan()
	return b, p
}

func kill(_ *bench, p *process) { _ = syscall.Kill(p.pid, syscall.SIGKILL) }

func fillDisk(b *bench, _ *process) {
	_ = os.WriteFile(filepath.Join(b.Dir, "state", "filler"), make([]byte, 16<<20), 0o600)
}

func damageStore(b *bench, _ *process) { b.file("state/pure/pure.db", strings.Repeat("junk", 4096)) }

// signals is a user who presses every key, and then loses the terminal.
func signals(_ *bench, p *process) {
	for _, s := range []syscall.Signal{
		syscall.SIGINT, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGTERM,
	} {
		_ = syscall.Kill(-p.pid, s)
	}
}

// everyStep strikes at the first step of a command, then at the second, until the command has no
// more. After each, one restore must bring the bench back.
func everyStep(t *testing.T, command string, tr trouble, least int, codes ...int) {
	b, p := tapped(t)
	const applyPlan = "pure piepa apply run"
	for at := 1; ; at++ {
		if command == restore {
			b.Run(0, applyPlan)
		}
		p.set(tr, at)
		pure := b.start(map[string]string{"apply": applyPlan, restore: restore}[command])
		p.pure <- pure
		code := pure.wait()
		p.mu.Lock()
		struck := p.struck
		p.mu.Unlock()
		p.set(trouble{}, 0)
		if struck == "" {
			if code != 0 || at <= least {
				t.Fatalf("with no trouble it exited %d, after %d steps\n%s", code, at-1, b.Read(pure.log))
			}
			t.Logf("%d steps", at-1)
			return
		}
		if !slices.Contains(codes, code) {
			t.Fatalf("%s: exited %d, want one of %v\n%s", struck, code, codes, b.Read(pure.log))
		}
		switch {
		case code == 0 && command != restore:
			b.isolated()
		case code == 0 || code == 1:
			b.asBefore("straight after " + struck)
		}
		if r := b.Try(restore); r.Code != 0 { // with the disk still full, and the store still damaged
			t.Fatalf("%s: restore exited %d\n%s\nafter\n%s", struck, r.Code, r.Stderr, b.Read(pure.log))
		}
		b.asBefore("after " + struck + " and a restore")
		b.Run(0, "rm -f state/filler state/pure/pure.db; ! test -e run/armed.json")
	}
}

func TestEveryStep(t *testing.T) {
	t.Parallel()
	all := func(b *bench, p *process) {
		damageStore(b, p)
		fillDisk(b, p)
		signals(b, p)
	}
	for _, c := range []struct {
		name, command string
		trouble
		least int
		codes []int
	}{
		{"a back end fails in apply", "apply", trouble{reads: true, fails: true}, 18, []int{1, 4}},
		{"a back end fails in restore", restore, trouble{reads: true, fails: true}, 12, []int{4}},
		{"kill before each write of apply", "apply", trouble{strike: kill}, 10, []int{-1}},
		{"kill after each write of apply", "apply", trouble{after: true, strike: kill}, 10, []int{-1}},
		{"kill before each write of restore", restore, trouble{strike: kill}, 8, []int{-1}},
		{"kill after each write of restore", restore, trouble{after: true, strike: kill}, 8, []int{-1}},
		{"the disk fills in apply", "apply", trouble{strike: fillDisk}, 10, []int{0, 1}},
		{"the store is damaged in apply", "apply", trouble{strike: damageStore}, 10, []int{0, 1}},
		{"signals in apply", "apply", trouble{strike: signals}, 10, []int{1}},
		{"all three in restore", restore, trouble{strike: all}, 8, []int{0}},
	} {
		t.Run(c.name, func(t *testing.T) { everyStep(t, c.command, c.trouble, c.least, c.codes...) })
	}
}

func TestRestoreWithALockedStoreAndAClosedPipe(t *testing.T) {
	b := newBench(t).withPods().ready(3)
	b.Run(0, apply)
	b.Run(0, "flock state/pure/pure.db sh -c '{ "+restore+" 2>&1; echo $? >code; } | true'; test $(cat code) = 0")
	b.asBefore("after restore")
}
