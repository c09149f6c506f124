//go:build lab

package piepa

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pure.example/pure/internal/lab"
)

const podTemplate = "{metadata: {labels: {app: %s, role: persona}}, spec: {restartPolicy: Never, " +
	"containers: [{name: c, image: none}]}}"

func hpa(name, target string, least int) string {
	return fmt.Sprintf(
		"{metadata: {name: %s}, spec: {minReplicas: %d, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, "+
			"kind: Deployment, name: %s}}}",
		name,
		least,
		target,
	)
}

func TestRefusesWhatCannotBeRestored(t *testing.T) {
	b := newBench(t).withPods()
	b.custom("ScaledObject", "{name: s}", "{scaleTargetRef: {name: keda}}")
	for name, meta := range map[string]string{
		"keda": "", "keda2": "",
		"argo":     "annotations: {argocd.argoproj.io/tracking-id: x},",
		"flux":     "labels: {kustomize.toolkit.fluxcd.io/name: x},",
		"helm":     "labels: {helm.toolkit.fluxcd.io/name: x},",
		"operated": "ownerReferences: [{apiVersion: x.test/v1, kind: Shop, name: big, uid: u1, controller: true}],",
		"chart":    "labels: {app.kubernetes.io/instance: x},",
	} {
		b.workload("Deployment", name, persona, "replicas: 0,", meta)
	}
	b.call(http.MethodPost, "horizontalpodautoscalers", hpa("keda-hpa-x", "keda2", 1))
	b.workload("StatefulSet", "db", persona,
		"replicas: 0, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},", "")
	b.workload("DaemonSet", "agent", persona, "", "")
	b.call(http.MethodPost, "pods",
		"{metadata: {name: lone, labels: {role: persona}}, spec: {containers: [{name: c, image: none}]}}")
	b.ready(5)

	r := b.says(3, apply, "/lone: a bare pod", "/db: scaling it down would delete its volumes", "/argo: Argo CD",
		"/flux: Flux", "/helm: Flux", "/keda: KEDA", "/keda2: KEDA", "/operated: the operator of the Shop big",
		"/agent: it cannot be scaled", "piepa.pods.unmanaged", "ignoreApplicationDifferences")
	if strings.Contains(r.Stderr, "/chart") {
		t.Error("a plain Helm chart was taken for Argo CD's")
	}
	b.says(1, "pure doctor", "a bare pod")
	b.asBefore("after the refusal")

	// Each remedy works.
	for _, resource := range []string{
		"pods/lone", "statefulsets/db", "daemonsets/agent", "horizontalpodautoscalers/keda-hpa-x",
	} {
		b.call(http.MethodDelete, resource, "")
	}
	b.call(http.MethodPatch, "scaledobjects/s", `{"metadata":{"annotations":{"autoscaling.keda.sh/paused":"true"}}}`)
	b.call(http.MethodPatch, "deployments/flux",
		`{"metadata":{"annotations":{"kustomize.toolkit.fluxcd.io/reconcile":"disabled"}}}`)
	b.pods += ", unmanaged: ['deployment/*/argo', 'deployment/*/helm', 'deployment/*/operated']"
	b.ready(3).says(0, apply, "unmanaged-workloads")
	b.Run(0, restore)
	b.asBefore("after the remedies")
}

func TestNoMatchAndNoPermissionAreErrors(t *testing.T) {
	b := newBench(t).withPods().ready(3)
	b.says(3, "PURE_PIEPA_PODS_SELECTOR=role=presona "+apply, "matches no workload")
	b.says(
		3,
		fmt.Sprintf("PURE_PIEPA_PODS_KUBECONFIG=%s PURE_PIEPA_PODS_NAMESPACES=%s,misspelt %s", b.cluster.Admin,
			b.namespace, apply),
		"namespace/misspelt",
	)
	b.says(2, "PURE_PIEPA_PODS_SELECTOR='role in' "+apply, "piepa.pods.selector")

	// Every rule that lets pure write is needed, and is missed before anything is touched.
	rolePath := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + b.namespace + "/roles/pure-piepa"
	whole, err := b.cluster.Call(http.MethodGet, rolePath, "")
	if err != nil {
		t.Fatal(err)
	}
	rules := whole[strings.Index(whole, `"rules":`):]
	for _, verb := range []string{"patch", "create", "update", "delete"} {
		patch := "{" + strings.Replace(rules, `"`+verb+`"`, `"watch"`, 1)
		if _, err := b.cluster.Call(http.MethodPatch, rolePath, patch); err != nil {
			t.Fatal(err)
		}
		b.await("the Role", func() bool { return strings.Contains(b.Try("pure doctor").Stderr, " "+verb+" ") })
		b.says(3, apply, "permission gate", "deploy/piepa-role.yaml")
		b.asBefore("without " + verb)
	}
}

func TestPodsThatDoNotEndRollBack(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp")
	b.workload("StatefulSet", "db", persona, "replicas: 2,", "")
	b.ready(5)
	stick := func(value string) {
		b.call(http.MethodPatch, "pods/db-1", `{"metadata":{"labels":{"`+lab.LabelStuck+`":`+value+`}}}`)
	}
	stick(`"yes"`)
	pure := b.start(apply + " --wait 5s")
	b.await("the rollback", func() bool { return b.journal().Get("phase").Str == "restoring" })
	if !b.get("pods/db-1").Get("metadata.deletionTimestamp").Exists() { // which also shows that it was not forced
		t.Error("db-1 is not terminating")
	}
	if !slices.ContainsFunc(b.upstream.Routes(), isPersona) {
		t.Error("the routes went before the pods")
	}
	stick("null")
	if code := pure.wait(); code != 1 && code != 4 { // 4 if the rollback's five seconds were too few
		t.Errorf("exited %d", code)
	}
	b.holds(b.Read(pure.log), "/db-1: it is still terminating", "/db-0: it is running")
	b.Run(0, restore)
	b.asBefore("after the rollback")
}

func TestPodsAreReadyBeforeRoutesReturn(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp")
	b.workload("Deployment", "broken", persona+", "+lab.LabelUnready+": 'yes'", "replicas: 1,",
		"") // never Ready, so not waited for
	b.await("pods", func() bool {
		return b.get("deployments/shop").Get("status.readyReplicas").Int() == 2 && b.personaPods() == 3
	})
	b.write().Run(0, apply)
	b.call(http.MethodPatch, "deployments/shop",
		`{"spec":{"template":{"metadata":{"labels":{"`+lab.LabelUnready+`":"yes"}}}}}`)

	pure := b.start(restore)
	b.await("new pods", func() bool { return b.personaPods() == 3 })
	b.Run(0, "sleep 1")
	if slices.ContainsFunc(b.upstream.Routes(), isPersona) {
		t.Error("routes came back to pods that are not Ready")
	}
	_ = syscall.Kill(pure.pid, syscall.SIGKILL)
	pure.wait()

	b.says(4, restore+" --wait 1s", "/shop: 0 of 2 pods are Ready")
	b.awaitRoutes(3) // it went on past them
	b.call(http.MethodPatch, "deployments/shop",
		`{"spec":{"template":{"metadata":{"labels":{"`+lab.LabelUnready+`":null}}}}}`)
	b.Run(0, restore)
}

func TestOtherKindsOfWorkload(t *testing.T) {
	b := newBench(t).withPods()
	b.cluster.Grant(b.namespace, patchRole)
	b.pods += ", patch_workloads: true"
	b.workload("DaemonSet", "agent", persona, "", "")
	b.workload("Deployment", "labelled", "tier: web", "replicas: 1,",
		"labels: {role: persona},") // its pods have no such label
	b.call(http.MethodPatch, "deployments/labelled", `{"spec":{"template":{"metadata":{"labels":{"role":null}}}}}`)
	for name, suspend := range map[string]bool{"cron": false, "asleep": true} {
		b.call(
			http.MethodPost,
			"cronjobs",
			fmt.Sprintf(
				"{metadata: {name: %s}, spec: {suspend: %t, schedule: '0 0 30 2 *', "+
					"jobTemplate: {spec: {template: "+podTemplate+"}}}}",
				name,
				suspend,
				name,
			),
		)
	}
	b.call(
		http.MethodPost,
		"jobs",
		fmt.Sprintf(
			"{metadata: {name: cron-1, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: cron, uid: %s, "+
				"controller: true}]}, spec: {template: "+podTemplate+"}}",
			b.get("cronjobs/cron").Get("metadata.uid").Raw,
			"cron",
		),
	)
	b.ready(6)
	b.call(http.MethodPatch, "deployments/shop", `{"spec":{"paused":true}}`)

	b.says(0, apply, "workloads paused 6")
	if left := b.get("pods").Get("items.#.metadata.labels.app").Raw; left != `["other"]` ||
		!b.get("cronjobs/cron").Get("spec.suspend").Bool() {
		t.Errorf("these pods are left: %s", left)
	}
	b.Run(0, restore)
	b.await("the Job's pod", func() bool { return b.get("pods").Get(`items.#(status.phase=="Running")#|#`).Int() == 6 })
	anonymous := func(state string) string { // the labelled one's pod is new too
		before, after, _ := strings.Cut(state, `pod ["labelled"`)
		return before + after[strings.Index(after, "\n"):]
	}
	if now := b.state(); anonymous(now) != anonymous(b.before) {
		t.Errorf("the bench is\n%s\nand it was\n%s", now, b.before)
	}
}

func TestAnAutoscalerMayDrift(t *testing.T) {
	b := newBench(t).withPods()
	b.call(http.MethodPost, "horizontalpodautoscalers", hpa("shop", "shop", 2))
	b.ready(3).Run(0, apply+" && cp state/pure/piepa.json copy.json")
	b.call(http.MethodPatch, "horizontalpodautoscalers/shop", `{"spec":{"minReplicas":3}}`)
	b.await("the autoscaler",
		func() bool { return strings.Contains(b.get("horizontalpodautoscalers/shop").Raw, "ScalingDisabled") })
	b.Run(0, status)
	b.Run(0, restore)
	b.await("the drift", func() bool { return b.get("deployments/shop").Get("spec.replicas").Int() == 3 })
	b.Run(0, restore+" --journal copy.json $(jq -r .id copy.json)") // as after a kill
	if n := b.get("deployments/shop").Get("spec.replicas").Int(); n != 3 {
		t.Errorf("it has %d replicas", n)
	}
}

func TestAWriteThatMeetsANewerVersion(t *testing.T) {
	b, p := tapped(t)
	at := func(strike func(*bench, *process)) *process {
		p.set(trouble{strike: strike}, 3) // after the lock and the journal: the first scaling
		pure := b.start(apply)
		p.pure <- pure
		return pure
	}
	at(func(*bench, *process) {
		b.call(http.MethodPatch, "deployments/shop", `{"metadata":{"labels":{"a":"b"}}}`)
		b.call(http.MethodPatch, "statefulsets/db", `{"metadata":{"labels":{"a":"b"}}}`)
	}).exits(0)
	p.set(trouble{}, 0)
	b.Run(0, restore)
	b.asBefore("after a conflict")

	// A count that is not the journal's is never overwritten.
	at(func(*bench, *process) { b.scale("deployments/shop", 3) }).exits(4, "somebody else has scaled it to 3")
	if n := b.get("deployments/shop").Get("spec.replicas").Int(); n != 3 {
		t.Errorf("it has %d replicas", n)
	}
}

func TestStatusSeesNewPersonas(t *testing.T) {
	b := newBench(t).withPods().ready(3)
	b.Run(0, apply)
	b.workload("Deployment", "new", persona, "replicas: 1,", "")
	b.call(http.MethodPost, "pods",
		"{metadata: {name: lone, labels: {role: persona}}, spec: {containers: [{name: c, image: none}]}}")
	b.holds(b.says(5, status, "/new: it is scaled to 1", "/lone: it is running").Stdout, `"state":"decayed"`)
}
