//go:build lab

package piepa

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

func TestApplyAndRestore(t *testing.T) {
	b := newBench(t).withPods().withRouters("frr", "gobgp", "frr")
	b.workload("StatefulSet", "db", persona, "replicas: 2,", "")
	b.workload("ReplicaSet", "bare", persona, "replicas: 1,", "")
	b.workload("Deployment", "idle", persona, "replicas: 0,", "")
	b.dns = fmt.Sprintf("external: [%q], internal: [%q]", lab.StartUnbound(t, "", ""), lab.StartUnbound(t, "", ""))
	b.file("hosts.txt", "a.bulk.test\nb.bulk.test\n")
	b.top += "scope: acme\noperator: op\ntest_id: T-1\n"
	b.ready(6).plan()
	b.holds(b.before, "65001:7", "65001:1:2", "RT:65001:5", "65002:9", ",77,")

	b.holds(b.Run(0, "pure doctor").Stdout, "4 workloads can be paused", "router gobgp-1", "router witness")
	b.holds(b.Run(0, "pure piepa apply run --dry-run").Stdout, "scale from 2 to 0", "gobgp-1/198.51.100.0/26",
		"frr-2/2001:db8:100:2::/64")
	b.asBefore("after a dry run")
	b.Run(1, "test -e run/armed.json")

	r := b.says(0, "pure piepa apply run", "the bench is isolated", "workloads paused 4", "routes withdrawn 4",
		"gone at the witness 4")
	if n := strings.Count(r.Stdout, `"stage":"piepa-apply"`); n != 2 {
		t.Errorf("%d records came through", n)
	}
	b.isolated()
	b.holds(b.Read("run/armed.json"), "a.bulk.test", b.journal().Get("id").Str)
	b.Run(0, status)
	b.holds(b.Run(0, "pure doctor").Stdout, "the bench is held by")

	saved := b.Read("state/pure/piepa.json")
	b.says(3, "pure piepa apply run", "held by isolation")
	b.says(3, "pure piepa apply run --state elsewhere", "held by isolation")
	if b.Read("state/pure/piepa.json") != saved {
		t.Error("a second apply changed the journal")
	}
	shared := b.Run(
		0,
		"echo "+b.get("leases/pure-piepa").Get(`metadata.annotations.pure\.example/journal`).Str+" | base64 -d | gunzip",
	).Stdout
	if b.holds(shared, "deployment/"); strings.Contains(shared, "bulk.test") || strings.Contains(shared, "vtysh") {
		t.Errorf("the cluster's copy has host names or commands:\n%s", shared)
	}

	b.Run(0, "cd / && "+restore) // with no config at all
	b.asBefore("after restore")
	b.Run(1, "test -e run/armed.json")
	b.says(0, restore, "not isolated")
	b.holds(b.Run(0, status).Stdout, "in-service")

	var events []string
	gjson.ForEachLine(b.Run(0, "pure audit verify >&2 && pure audit list").Stdout, func(e gjson.Result) bool {
		if name := e.Get("event").Str; strings.HasPrefix(name, "piepa-") && name != "piepa-apply" {
			events = append(events, strings.TrimPrefix(name, "piepa-"))
			if e.Get("operator").Str == "" || e.Get("test_id").Str != "T-1" || e.Get("scope").Str != "acme" {
				t.Errorf("audit entry %s", e.Raw)
			}
		}
		return true
	})
	want := "locked pods-isolated routes-isolated isolated armed disarmed restoring pods-restored routes-restored restored"
	if !slices.Equal(events, strings.Fields(want)) {
		t.Errorf("audited %v, want %s", events, want)
	}
}

func TestTwoAtOnce(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp").ready(3)
	b.Run(0, "pure pvi --depth fetch hosts.txt | pure pvp --save checked.ndjson")
	for round := range 4 {
		states := []string{"one", "two"}
		if round == 3 {
			states[1] = "one"
		}
		var runs []*process
		for i, state := range states {
			runs = append(
				runs,
				b.start(
					fmt.Sprintf(
						"pure run checked.ndjson --state %s -- sh -c 'echo %d >>ran; sleep 1; until test -e go; do sleep .05; done'",
						state, i),
				),
			)
		}
		b.await("a loser and a winner", func() bool { return len(runs[0].code)+len(runs[1].code) > 0 && b.Read("ran") != "" })
		winner := int(b.Read("ran")[0] - '0')
		runs[1-winner].exits(3, "isolation gate")
		b.isolated()
		if states[0] != states[1] {
			b.Run(
				1,
				"pure audit list --state "+states[1-winner]+" | tail -1 | grep -v '\"exit\":3'; test -e "+
					states[1-winner]+"/piepa.json",
			)
		}
		b.file("go", "")
		runs[winner].exits(0)
		if ran := b.Read("ran"); len(ran) != 2 {
			t.Fatalf("these ran: %q", ran)
		}
		b.asBefore("after the race")
		b.Run(0, "rm go ran")
	}
}

func TestBenchesThatShareANamespaceExcludeEachOther(t *testing.T) {
	b := newBench(t).withPods().ready(3)
	b.cluster.Namespace(t, "a"+b.namespace, role)
	path := "/apis/apps/v1/namespaces/a" + b.namespace + "/deployments"
	if _, err := b.cluster.Call(http.MethodPost, path, lab.Workload("Deployment", "x", persona, "", "")); err != nil {
		t.Fatal(err)
	}
	both := fmt.Sprintf("PURE_PIEPA_PODS_NAMESPACES=%[1]s,a%[1]s ", b.namespace)
	b.Run(0, both+apply+" --state wide")
	b.says(3, apply, "held by isolation")
	b.Run(0, restore+" --state wide")
	b.Run(0, apply)
	b.says(3, both+apply+" --state wide", "held by isolation")
	b.Run(0, restore)
	b.asBefore("after both")
}

func TestRestoreFromAnotherHost(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp").ready(3)
	b.plan()
	away := func(args string) string {
		return "unshare --uts --mount sh -c 'hostname away; mount -t tmpfs none run; pure piepa " + args + " --state away'"
	}

	// It cannot reach armed.json, so it waits for the id.
	b.Run(0, "pure piepa apply run")
	id := b.journal().Get("id").Str
	b.Run(0, away("status"))
	b.says(3, away("restore"), "cannot be disarmed", "pure piepa restore "+id)
	b.says(3, away("restore wrong"), "not by wrong")
	b.isolated()
	b.says(0, away("restore "+id), "stays armed")
	if now := b.state(); now != b.before {
		t.Fatalf("the bench is\n%s", now)
	}

	// The first host's journal is stale now, and must not undo the next isolation.
	b.Run(0, apply+" --state away")
	b.says(5, status, "journal")
	b.says(3, restore, id+" had ended")
	b.isolated()
	b.Run(1, "test -e run/armed.json")

	b.says(4, "PURE_PERSONA_PREFIXES=192.0.2.0/24 "+restore+" --state third", "not in persona_prefixes here")

	// The same address may be another router there.
	stranger := startGoBGP(t, lab.NewNode(t), 65009)
	b.file("stranger.yaml", strings.Replace(b.Read("pure.yaml"), b.gobgp.API, stranger.API, 1))
	b.says(4, restore+" --config stranger.yaml --state third", "no router of the config here is gobgp-1")
	if routes := stranger.Routes(); len(routes) > 0 {
		t.Errorf("the wrong router got %v", routes)
	}
	b.Run(0, restore+" --state away")
	b.asBefore("after the second isolation")

	// A file does where there is no config, and the cluster where the file is damaged.
	b.Run(
		0,
		apply+" && mv state/pure/piepa.json copy.json && cd / && pure piepa restore --journal $OLDPWD/copy.json "+
			"--state $OLDPWD/third",
	)
	b.asBefore("after --journal")
	b.Run(0, apply+" && truncate -s 100 state/pure/piepa.json")
	b.says(3, apply, "damaged")
	b.Run(0, restore)
	b.asBefore("after a damaged journal")

	// The file does where somebody has deleted the lease.
	b.Run(0, apply)
	b.call(http.MethodDelete, "leases/pure-piepa", "")
	b.says(5, status, "copy of the journal is gone")
	b.says(3, restore, "another host may have restored it")
	b.Run(0, restore+" "+b.journal().Get("id").Str)
	b.asBefore("after a lost lease")
}

func TestAStaleJournalAnnouncesNoRetiredPrefix(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp").ready(3)
	b.Run(0, apply+" && "+restore+" --state away")
	b.gobgp.Do("global rib del 198.51.100.0/26")
	b.awaitRoutes(2)
	drop := restore + " --abandon isolation/" + b.journal().Get("id").Str
	b.ready(3).says(3, restore, drop)
	b.says(0, drop, "left as it is")
	b.says(0, restore, "not isolated")
	b.asBefore("after the journal was dropped")
}

func TestAnIsolationWithNoJournalLeftIsNotRestored(t *testing.T) {
	b := newBench(t).withPods().ready(3)
	b.Run(0, apply)
	id := b.journal().Get("id").Str
	b.Run(0, "rm state/pure/piepa.json")
	b.call(http.MethodDelete, "leases/pure-piepa", "")
	b.says(4, restore, "isolation "+id+" never ended")
	b.says(4, status, "never ended")
	b.scale("deployments/shop", 2)
	b.Run(0, restore+" --abandon isolation/"+id)
	b.says(0, restore, "not isolated")
}

func TestRestoreKeepsToTheContextOfApply(t *testing.T) {
	b := newBench(t).withPods()
	config := lab.Kubeconfig(lab.ClusterURL, lab.PureToken)
	b.pods = strings.Replace(b.pods, b.cluster.Pure, b.file("kubeconfig", config), 1)
	b.ready(3).Run(0, apply)
	b.file("kubeconfig", strings.Replace(config, `"current-context":"lab"`, `"current-context":"production"`, 1))
	b.Run(0, restore)
	b.asBefore("after a change of context")
}

func TestRestoreLeavesOthersChangesAlone(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp")
	for _, name := range []string{"deleted", "replaced", "fine"} {
		b.workload("Deployment", name, persona, "replicas: 1,", "")
	}
	b.ready(6).Run(0, apply)
	b.scale("deployments/shop", 1)
	b.call(http.MethodDelete, "deployments/deleted", "")
	b.call(http.MethodDelete, "deployments/replaced", "")
	b.workload("Deployment", "replaced", persona, "replicas: 0,", "")
	b.gobgp.Do("global rib add 198.51.100.0/26 med 1")
	b.says(5, status, "shop: it is scaled to 1", "gobgp-1/198.51.100.0/26: it is announced")

	for range 2 {
		b.says(4, restore, "shop: somebody else has scaled it to 1, and it had 2", "deleted: somebody else has deleted it",
			"replaced: somebody else has replaced it", "198.51.100.0/26: somebody else has announced it with other attributes")
	}
	if got := b.get("deployments").Get("items.#.spec.replicas").Raw; got != "[1,1,0,1]" { // fine, other, replaced, shop
		t.Errorf("the replicas are %s", got)
	}
	b.awaitRoutes(3)
	b.holds(strings.Join(b.upstream.Routes(), "\n"), `"metric":1}`, `"metric":6}`)
	b.Run(4, status)
	b.says(3, apply, "held by isolation")

	b.scale("deployments/shop", 2)
	b.says(2, restore+" --abandon deployment/nowhere", "no item")
	abandon := fmt.Sprintf("%s --abandon deployment/%[2]s/deleted --abandon deployment/%[2]s/replaced --abandon gobgp-1",
		restore, b.namespace)
	b.says(4, "mv state/pure/pure.db . && echo junk >state/pure/pure.db && "+abandon,
		"nothing is abandoned without an audit entry")
	b.Run(0, "mv pure.db state/pure && "+abandon)
	b.holds(b.Run(0, "pure audit list | grep piepa-abandoned").Stdout, "/deleted", "/replaced", "gobgp-1/198.51.100.0/26")
	if b.journal().Exists() || b.get("leases").Get("items.#").Int() > 0 {
		t.Error("the bench is still held")
	}
}
