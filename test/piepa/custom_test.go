//go:build lab

package piepa

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

var definitions sync.Map // by kind

// custom makes a custom resource of KEDA or Argo Rollouts, and first its kind.
func (b *bench) custom(kind, meta, spec string) {
	b.t.Helper()
	plural, group, scale := strings.ToLower(kind)+"s", "keda.sh", ""
	if kind == "Rollout" {
		group, scale = "argoproj.io", "scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.HPAReplicas}"
	}
	if _, defined := definitions.LoadOrStore(kind, true); !defined {
		_, err := b.cluster.Call(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(
			`{metadata: {name: %[1]s.%[2]s}, spec: {group: %[2]s, scope: Namespaced, names: {plural: %[1]s, kind: %[3]s},
  versions: [{name: v1alpha1, served: true, storage: true, subresources: {status: {}, %[4]s},
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			plural, group, kind, scale))
		if err != nil {
			b.t.Fatal(err)
		}
	}
	lab.WaitFor(b.t, "the kind "+kind, func() error {
		_, err := b.cluster.Call(http.MethodPost, b.path(plural),
			fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: %s, metadata: %s, spec: %s}", group, kind, meta, spec))
		return err
	})
}

// control stands in for a controller: it calls act on an object again and again, until the test ends.
func (b *bench) control(resource string, act func(o gjson.Result, patch func(resource, body string))) {
	patch := func(resource, body string) { _, _ = b.cluster.Call(http.MethodPatch, b.path(resource), body) }
	go func() {
		for ; b.t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			if text, err := b.cluster.Call(http.MethodGet, b.path(resource), ""); err == nil {
				act(gjson.Parse(text), patch)
			}
		}
	}()
}

func (b *bench) annotate(resource, name, value string) {
	b.call(http.MethodPatch, resource, fmt.Sprintf(`{"metadata":{"annotations":{"autoscaling.keda.sh/%s":%s}}}`,
		name, value))
}

func TestKEDA(t *testing.T) {
	b := newBench(t).withPods().withRouters("gobgp", "gobgp")
	b.custom("ScaledObject", "{name: s}", "{scaleTargetRef: {name: shop}}")
	b.custom("ScaledJob", "{name: batch}", fmt.Sprintf("{jobTargetRef: {template: "+podTemplate+"}}", "batch"))
	b.custom("ScaledJob", "{name: bystander}", "{jobTargetRef: {template: {metadata: {labels: {role: other}}}}}")
	// Like KEDA, this sets the count of paused-replicas, and wakes a target that is not paused.
	b.control("scaledobjects/s", func(o gjson.Result, patch func(resource, body string)) {
		annotations := o.Get("metadata.annotations").Map()
		if count := annotations["autoscaling.keda.sh/paused-replicas"]; count.Exists() {
			patch("deployments/shop", `{"spec":{"replicas":`+count.Str+`}}`)
		} else if annotations["autoscaling.keda.sh/paused"].Str != "true" {
			patch("deployments/shop", `{"spec":{"replicas":2}}`)
		}
	})
	r := b.ready(3).says(3, apply, "/shop: KEDA would wake it", `autoscaling.keda.sh/paused: "true"`,
		"/batch: KEDA would start its Jobs")
	if strings.Contains(r.Stderr, "bystander") {
		t.Error("a ScaledJob that is no persona was refused")
	}

	b.annotate("scaledjobs/batch", "paused", `"true"`)
	b.annotate("scaledobjects/s", "paused-replicas", `"0"`)
	b.await("KEDA", func() bool { return b.personaPods() == 0 })
	b.says(3, apply, "/shop: KEDA holds it at 0")
	b.annotate("scaledobjects/s", "paused-replicas", "null")
	b.await("KEDA", func() bool { return b.personaPods() == 2 })

	b.annotate("scaledobjects/s", "paused", `"true"`)
	b.ready(3).Run(0, apply)
	b.isolated()
	b.annotate("scaledjobs/batch", "paused", "null")
	b.says(5, status, "/batch: KEDA would start its Jobs")
	b.Run(0, restore)
	b.asBefore("after restore")

	// A restore does not pass while KEDA keeps the personas down.
	b.annotate("scaledjobs/batch", "paused", `"true"`)
	b.Run(0, apply)
	b.annotate("scaledobjects/s", "paused-replicas", `"0"`)
	b.says(4, restore+" --wait 1s", "/shop: KEDA holds it at 0")
	b.annotate("scaledobjects/s", "paused-replicas", "null")
	b.Run(0, restore)
	b.soonAsBefore()
}

func TestAnArgoRolloutIsScaled(t *testing.T) {
	b := newBench(t).withPods()
	b.custom("Rollout", "{name: canary}",
		fmt.Sprintf("{selector: {matchLabels: {app: canary-1}}, template: "+podTemplate+"}", "canary-1"))
	b.workload("ReplicaSet", "canary-1", persona, "replicas: 1,", fmt.Sprintf(
		"ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: canary, uid: %s, controller: true}],",
		b.get("rollouts/canary").Get("metadata.uid").Raw))
	// Like Argo's controller, this sizes the ReplicaSet, to 1 by default, and gives the generation as a string.
	b.control("rollouts/canary", func(o gjson.Result, patch func(resource, body string)) {
		size := o.Get("[spec.replicas,!1].0").Raw
		patch("replicasets/canary-1", `{"spec":{"replicas":`+size+`}}`)
		patch("rollouts/canary/status", `{"status":{"observedGeneration":"`+o.Get("metadata.generation").Raw+`"}}`)
	})
	b.ready(4).holds(b.Run(0, apply+" --dry-run").Stdout, "rollout/"+b.namespace+"/canary", "scale from 1 to 0")
	b.says(0, apply, "workloads paused 2")
	b.isolated()
	b.Run(0, restore)
	b.asBefore("after restore")
}
