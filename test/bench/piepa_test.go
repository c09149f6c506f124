//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

// piepaScript makes pure's checks and changes with as few processes as the tools allow, and runs
// side by side what pure does. Only gobgp has no batch form for chosen prefixes.
const piepaScript = `set -eu
k() { kubectl --kubeconfig "$KUBE" -n bench "$@"; }
names() {
	for server in $RESOLVERS; do
		for part in queries.*; do dig @127.0.0.1 -p $server +noall +answer +comments -f $part >answers.$server.$part & done
	done
	wait
	test "$(cat answers.* | grep -c 'status: NOERROR')" = 60000
	if grep -q '\s200\.130\.' answers.*; then exit 3; fi
}
personas() { "$GOBGP" --target "$1" global rib 200.130.0.0/16 longer-prefixes | grep -c ' 200\.130\.' || true; }
until_is() { want=$1; shift; until test "$("$@")" = "$want"; do sleep .2; done; }
pods() { k get pods -l role=persona --no-headers 2>/dev/null | grep -c "$1" || true; }
scale() { xargs -P 4 -n 50 kubectl --kubeconfig "$KUBE" -n bench scale "$@" <workloads >/dev/null; }

names & checking=$!
k get deployments,statefulsets,daemonsets,replicasets,jobs,cronjobs,hpa,pods -o json >saved.json
jq -r '.items[] | select(.kind == "Deployment" and .spec.template.metadata.labels.role == "persona") | ` +
	`"deployment/" + .metadata.name' saved.json >workloads
scale --replicas 0 --dry-run=server
"$GOBGP" --target "$ROUTER" neighbor | grep -q Establ
"$GOBGP" --target "$ROUTER" -j global rib 200.130.0.0/16 longer-prefixes | jq -r 'keys[]' >prefixes
wait $checking
sync saved.json prefixes

scale --replicas 0
until_is 0 pods .
xargs -P 4 -n 1 "$GOBGP" --target "$ROUTER" global rib del <prefixes
until_is 0 personas "$WITNESS"
if "$GOBGP" --target "$ROUTER" neighbor "$PEER" adj-out | grep -q ' 200\.130\.'; then exit 1; fi
names

scale --replicas 1
until_is 200 pods Running
xargs -P 4 -I P "$GOBGP" --target "$ROUTER" global rib add P med 50 <prefixes
until_is 1000 personas "$WITNESS"
`

// BenchmarkPiepa applies and restores 200 one-pod Deployments, 1,000 prefixes and 10,000 hosts, on
// kube-apiserver with its controller manager (at 1,000 requests a second), two gobgpd and two
// unbound, all on this machine. Each side asks both resolvers for A, AAAA and HTTPS before and
// after, dry-runs the scaling, and waits for the pods and for the witness. The servers' time is in
// the wall time and not in the CPU time. The figure is the median of three rounds.
func BenchmarkPiepa(b *testing.B) {
	cluster := lab.SharedCluster(b)
	cluster.Namespace(b, "bench", "../../deploy/piepa-role.yaml")
	for i := range 200 {
		if _, err := cluster.Call(http.MethodPost, "/apis/apps/v1/namespaces/bench/deployments",
			lab.Workload("Deployment", fmt.Sprint("p", i), "role: persona", "", "")); err != nil {
			b.Fatal(err)
		}
	}
	start := func(node lab.Node, as int, peer lab.Neighbor) *lab.GoBGP {
		g := (&lab.GoBGP{Dir: lab.Dir(b), AS: as, Addr: node.Addr, API: node.Addr + ":50051",
			Neighbors: []lab.Neighbor{peer}, Prefix: node.In()}).Start()
		b.Cleanup(g.Close)
		return g
	}
	near, far := lab.NewNode(b), lab.NewNode(b)
	witness := start(far, 65000, lab.Neighbor{Addr: near.Addr, AS: 65001, Port: -1})
	router := start(near, 65001, lab.Neighbor{Addr: far.Addr, AS: 65000})
	for i := range 1000 {
		router.Do(fmt.Sprintf("global rib add 200.130.%d.%d/26 med 50", i/4, i%4*64))
	}
	external, internal := lab.StartUnbound(b, "", ""), lab.StartUnbound(b, "", "")
	sh := lab.NewShell(b, fmt.Sprintf(`piepa:
  pods: {kubeconfig: %q, namespaces: [bench], selector: role=persona}
  bgp: {routers: [{kind: gobgp, address: %q}], witness: {kind: gobgp, address: %q}}
  dns: {external: [%q], internal: [%q]}
`, cluster.Pure, router.API, witness.API, external, internal))
	sh.Env = append(sh.Env, "KUBE="+cluster.Admin, "GOBGP="+lab.GoTool("gobgp"), "ROUTER="+router.API,
		"WITNESS="+witness.API, "PEER="+far.Addr, "RESOLVERS="+strings.ReplaceAll(external+" "+internal, "127.0.0.1:", ""))
	lab.WriteFile(sh.Dir, "script", piepaScript)
	sh.Run(0, `seq -f h%g.bulk.test 10000 >hosts.txt && pure plan hosts.txt --mode lab --out run >/dev/null &&
		awk '{print $1, "A"; print $1, "AAAA"; print $1, "HTTPS"}' hosts.txt | split -l 15000 - queries.`)
	whole := func() error {
		pods, err := cluster.Call(http.MethodGet, "/api/v1/namespaces/bench/pods", "")
		if n, routes := gjson.Get(pods, `items.#(status.phase=="Running")#|#`).Int(), len(witness.Routes()); err == nil &&
			(n != 200 || routes != 1000) {
			err = fmt.Errorf("%d pods and %d routes", n, routes)
		}
		return err
	}
	lab.WaitFor(b, "the bench", whole)

	costs := sideBySide(b, sh, 3, "pure piepa apply run --mode lab >/dev/null && pure piepa restore", "sh script")
	if err := whole(); err != nil {
		b.Fatal(err)
	}
	costs[0].report(b, "pure")
	costs[1].report(b, "script")
	b.ReportMetric(costs[1].wall/costs[0].wall, "times-faster")
}
