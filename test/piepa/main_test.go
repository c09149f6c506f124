//go:build lab

// Package piepa runs the real binary against a real cluster, routers and resolver, in a sealed namespace.
package piepa

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	// The tests mostly wait for servers, so more of them than cores can run at once.
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const (
	role      = "../../deploy/piepa-role.yaml"
	patchRole = "../../deploy/piepa-role-patch.yaml"

	// A bare list of hosts has no evidence, and in lab mode apply isolates all the same.
	apply   = "pure piepa apply --mode lab hosts.txt"
	restore = "pure piepa restore"
	status  = "pure piepa status"

	personaPrefixes = "persona_prefixes: [198.51.100.0/24, '2001:db8:100::/48']\n"
	persona         = "role: persona"
)

// router is either kind of real router.
type router interface{ Routes() []string }

// bench is one test's share of the lab. Its pure runs under the shipped Role.
type bench struct {
	*lab.Shell
	t *testing.T

	cluster   *lab.Cluster
	namespace string
	gobgp     *lab.GoBGP
	frr       *lab.FRR
	upstream  router

	// The lines of the config; write makes them count.
	top, pods, bgp, dns, times string
	routers                    []string
	witness                    string

	before string
}

var namespaces atomic.Int32

// internet is shared, since its ports are fixed.
var internet = sync.OnceValue(func() *lab.Internet {
	dir, err := os.MkdirTemp("", "internet")
	if err != nil {
		panic(err)
	}
	return lab.Start(dir)
})

// newBench returns a bench that has neither pods nor routers yet.
func newBench(t *testing.T) *bench {
	t.Parallel()
	n := internet()
	b := &bench{
		Shell: lab.NewShell(t, ""), t: t, top: personaPrefixes + n.Config(n.Egress.URL, n.DUT.URL),
		dns: fmt.Sprintf("external: [%[1]q], internal: [%[1]q]", n.Resolver.Addr),
	}
	b.file("hosts.txt", "a.test\nb.test\n")
	return b
}

func (b *bench) file(name, text string) string { return lab.WriteFile(b.Dir, name, text) }

func (b *bench) journal() gjson.Result { return gjson.Parse(b.Read("state/pure/piepa.json")) }

func (b *bench) write() *bench {
	pods, bgp := "absent: none here", "absent: none here"
	if b.pods != "" {
		pods = b.pods
	}
	if len(b.routers) > 0 {
		bgp = b.bgp + "routers: [" + strings.Join(b.routers, ", ") + "]"
	}
	if b.witness != "" {
		bgp += ", witness: " + b.witness
	}
	b.file("pure.yaml", fmt.Sprintf("%spiepa: {%s pods: {%s}, bgp: {%s}, dns: {%s}}\n", b.top, b.times, pods, bgp, b.dns))
	return b
}

// withPods adds a namespace with the persona "shop", of two pods, and the bystander "other".
func (b *bench) withPods() *bench {
	b.cluster, b.namespace = lab.SharedCluster(b.t), fmt.Sprint("ns", namespaces.Add(1))
	b.cluster.Namespace(b.t, b.namespace, role)
	b.pods = fmt.Sprintf("kubeconfig: %q, namespaces: [%s], selector: role=persona", b.cluster.Pure, b.namespace)
	b.workload("Deployment", "shop", persona, "replicas: 2,", "")
	b.workload("Deployment", "other", "role: other", "replicas: 1,", "")
	return b
}

func (b *bench) path(resource string) string {
	group := "/apis/apps/v1"
	switch kind, _, _ := strings.Cut(resource, "/"); kind {
	case "pods":
		group = "/api/v1"
	case "jobs", "cronjobs":
		group = "/apis/batch/v1"
	case "leases":
		group = "/apis/coordination.k8s.io/v1"
	case "horizontalpodautoscalers":
		group = "/apis/autoscaling/v2"
	case "rollouts":
		group = "/apis/argoproj.io/v1alpha1"
	case "scaledobjects", "scaledjobs":
		group = "/apis/keda.sh/v1alpha1"
	}
	return group + "/namespaces/" + b.namespace + "/" + resource
}

func (b *bench) call(method, resource, body string) gjson.Result {
	b.t.Helper()
	out, err := b.cluster.Call(method, b.path(resource), body)
	if err != nil {
		b.t.Fatal(err)
	}
	return gjson.Parse(out)
}

func (b *bench) get(resource string) gjson.Result { return b.call(http.MethodGet, resource, "") }

func (b *bench) workload(kind, name, labels, spec, meta string) {
	b.call(http.MethodPost, strings.ToLower(kind)+"s", lab.Workload(kind, name, labels, spec, meta))
}

func (b *bench) scale(resource string, replicas int) {
	b.call(http.MethodPatch, resource, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
}

func (b *bench) personaPods() int64 {
	return b.get("pods").Get(`items.#(metadata.labels.role=="persona")#|#`).Int()
}

func frrRouter(f *lab.FRR) string {
	return fmt.Sprintf("{kind: frr, command: [%s]}", strings.Join(f.Vtysh, ", "))
}

func gobgpRouter(g *lab.GoBGP) string { return fmt.Sprintf("{kind: gobgp, address: %q}", g.API) }

func startGoBGP(t *testing.T, node lab.Node, as int, neighbors ...lab.Neighbor) *lab.GoBGP {
	g := (&lab.GoBGP{
		Dir: lab.Dir(t), AS: as, Addr: node.Addr, API: node.Addr + ":50051", Neighbors: neighbors, Prefix: node.In(),
	}).Start()
	t.Cleanup(g.Close)
	return g
}

// withRouters adds the bench's routers, "gobgp" or "frr" or both, and an upstream router of the
// given kind, which is the witness. Each announces personas in both families, and a bystander.
func (b *bench) withRouters(upstream string, kinds ...string) *bench {
	up := lab.NewNode(b.t)
	toUp := lab.Neighbor{Addr: up.Addr, AS: 65000}
	var nodes []lab.Node
	var fromBench []lab.Neighbor
	for i := range kinds {
		nodes = append(nodes, lab.NewNode(b.t))
		fromBench = append(fromBench, lab.Neighbor{Addr: nodes[i].Addr, AS: 65001 + i, Port: -1})
	}
	if upstream == "frr" {
		f := lab.StartFRR(b.t, up, 65000, fromBench...)
		b.upstream, b.witness = f, frrRouter(f)
	} else {
		g := startGoBGP(b.t, up, 65000, fromBench...)
		b.upstream, b.witness = g, gobgpRouter(g)
	}
	for i, kind := range kinds {
		if kind == "gobgp" {
			b.gobgp = startGoBGP(b.t, nodes[i], 65001+i, toUp)
			b.routers = append(b.routers, gobgpRouter(b.gobgp))
			b.gobgp.Do(gobgpRoute)
			b.gobgp.Do("global rib -a ipv6 add 2001:db8:100:1::/64 nexthop " + nodes[i].Addr6 + " med 6")
			b.gobgp.Do("global rib add 203.0.113.0/25")
			continue
		}
		b.frr = lab.StartFRR(b.t, nodes[i], 65001+i, toUp)
		b.routers = append(b.routers, frrRouter(b.frr))
		b.frr.Do("configure terminal", "route-map TAG permit 10", "set metric 77", "set community 65002:9")
		b.frr.BGP("network 198.51.100.128/26 route-map TAG", "network 203.0.113.128/25", "address-family ipv6 unicast",
			"network 2001:db8:100:2::/64")
	}
	b.awaitRoutes(3 * len(kinds))
	return b
}

const gobgpRoute = "global rib add 198.51.100.0/26 origin egp aspath 64999 med 50 community 65001:7 " +
	"large-community 65001:1:2 rt 65001:5 aggregator 65001:192.0.2.9"

func (b *bench) await(what string, done func() bool) {
	b.t.Helper()
	lab.WaitFor(b.t, what, func() error {
		if !done() {
			return errors.New("not yet")
		}
		return nil
	})
}

func (b *bench) awaitRoutes(n int) {
	b.t.Helper()
	lab.WaitFor(b.t, "routes", func() error {
		if routes := b.upstream.Routes(); len(routes) != n {
			return fmt.Errorf("the upstream router has %d routes, want %d:\n%s", len(routes), n, strings.Join(routes, "\n"))
		}
		return nil
	})
}

func isPersona(route string) bool {
	return strings.HasPrefix(route, "198.51.100.") || strings.HasPrefix(route, "2001:db8:100:")
}

// state describes the workloads, their pods and the upstream router's routes.
func (b *bench) state() string {
	var lines []string
	if b.cluster != nil {
		for _, kind := range []string{"deployments", "statefulsets", "daemonsets", "jobs", "cronjobs", "leases"} {
			lines = append(
				lines,
				kind+b.get(kind).
					Get("items.#.[metadata.name,metadata.uid,spec.replicas,spec.suspend,spec.template.spec.nodeSelector]").
					Raw,
			)
		}
		var pods []string
		for _, pod := range b.get("pods").Get("items").Array() {
			line := "pod " + pod.Get("[metadata.labels.app,status.phase,metadata.deletionTimestamp]").Raw
			if pod.Get("metadata.labels.role").Str != "persona" { // a bystander is never even restarted
				line += pod.Get("metadata.uid").Str
			}
			pods = append(pods, line)
		}
		slices.Sort(pods)
		lines = append(lines, pods...)
	}
	if b.upstream != nil {
		lines = append(lines, b.upstream.Routes()...)
	}
	return strings.Join(lines, "\n")
}

// ready writes the config, waits for so many running pods, and remembers the state.
func (b *bench) ready(pods int) *bench {
	b.t.Helper()
	if b.write(); b.cluster != nil {
		b.await("pods", func() bool {
			all := b.get("pods")
			return all.Get(`items.#(status.phase=="Running")#|#`).Int() == int64(pods) && all.Get("items.#").Int() == int64(pods)
		})
	}
	b.before = b.state()
	return b
}

// asBefore wants the state that ready remembered, at once, and no journal.
func (b *bench) asBefore(when string) {
	b.t.Helper()
	if now := b.state(); now != b.before {
		b.t.Fatalf("%s, the bench is\n%s\nand it was\n%s", when, now, b.before)
	}
	if b.journal().Exists() {
		b.t.Fatalf("%s, there is a journal", when)
	}
}

// soonAsBefore is asBefore where pure had no witness to wait for.
func (b *bench) soonAsBefore() {
	b.t.Helper()
	lab.WaitFor(b.t, "the bench", func() error {
		if now := b.state(); now != b.before {
			return fmt.Errorf("it is\n%s\nand it was\n%s", now, b.before)
		}
		return nil
	})
	b.asBefore("at the end")
}

// isolated wants no persona pod and no persona route, and all else as it was.
func (b *bench) isolated() {
	b.t.Helper()
	now := strings.Split(b.state(), "\n")
	if b.cluster != nil && b.personaPods() > 0 || slices.ContainsFunc(now, isPersona) {
		b.t.Fatalf("personas are left:\n%s", strings.Join(now, "\n"))
	}
	for line := range strings.SplitSeq(b.before, "\n") {
		if (strings.HasPrefix(line, "203.") || strings.HasPrefix(line, `pod ["other"`)) && !slices.Contains(now, line) {
			b.t.Fatalf("this is gone: %s", line)
		}
	}
}

// says runs a line, and wants its exit code and some words on standard error.
func (b *bench) says(code int, line string, words ...string) lab.Result {
	b.t.Helper()
	r := b.Run(code, line)
	b.holds(r.Stderr, words...)
	return r
}

func (b *bench) holds(text string, words ...string) {
	b.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			b.t.Fatalf("no %q in\n%s", word, text)
		}
	}
}

// plan writes a production plan into the folder "run".
func (b *bench) plan() {
	b.t.Helper()
	b.Run(0, "pure pvi --depth fetch hosts.txt | pure pvp | pure plan --duration 1s --rate 4 --site-rate 4 --out run")
}

// process is a command line that runs in the background.
type process struct {
	b    *bench
	pid  int
	log  string
	code chan int
}

var logs atomic.Int32

// start runs one command, which takes the shell's place and leads a process group.
func (b *bench) start(line string) *process {
	b.t.Helper()
	p := &process{b: b, log: fmt.Sprint("log", logs.Add(1)), code: make(chan int, 1)}
	cmd := b.Command("exec setsid " + line + " >/dev/null 2>" + p.log)
	if err := cmd.Start(); err != nil {
		b.t.Fatal(err)
	}
	p.pid = cmd.Process.Pid
	go func() {
		_ = cmd.Wait()
		p.code <- cmd.ProcessState.ExitCode()
	}()
	b.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return p
}

// wait returns the exit code, or -1 after a signal.
func (p *process) wait() int {
	p.b.t.Helper()
	p.b.await("the command's end", func() bool { return len(p.code) > 0 })
	return <-p.code
}

func (p *process) exits(code int, words ...string) {
	p.b.t.Helper()
	if got := p.wait(); got != code {
		p.b.t.Fatalf("exited %d, want %d\n%s", got, code, p.b.Read(p.log))
	}
	p.b.holds(p.b.Read(p.log), words...)
}
