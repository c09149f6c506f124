package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
)

// inventory is all that runs in the persona namespaces.
type inventory struct {
	workloads, pods, scalers, scaledJobs []object
	byUID                                map[types.UID]object
}

func (c *Cluster) listInventory(ctx context.Context, namespaces []string, kinds ...string) (*inventory, error) {
	all, err := c.list(ctx, namespaces, kinds...)
	n := &inventory{byUID: map[types.UID]object{}}
	for _, o := range all {
		switch o.GetKind() {
		case kindPod:
			if o.running() {
				n.pods = append(n.pods, o)
			}
		case kindHPA, kindScaled:
			n.scalers = append(n.scalers, o)
		case kindScaledJob:
			n.scaledJobs = append(n.scaledJobs, o)
		default:
			n.workloads, n.byUID[o.GetUID()] = append(n.workloads, o), o
		}
	}
	return n, err
}

// top returns the highest owner of o that is a workload, or o.
func (n *inventory) top(o object) object {
	for range 4 { // a bound, since owners could form a cycle
		ref := o.owner()
		if ref == nil || n.byUID[ref.UID].Unstructured == nil {
			break
		}
		o = n.byUID[ref.UID]
	}
	return o
}

// personas returns the workloads to pause. Only top owners are taken, since a Deployment would scale its
// ReplicaSet up again. Jobs are the exception, since a suspended CronJob leaves them running.
func (c *Cluster) personas(n *inventory) []object {
	return slices.DeleteFunc(slices.Clone(n.workloads), func(o object) bool {
		top := n.top(o)
		if o.GetKind() == kindJob {
			return !top.matches(c.selector) && !o.matches(c.selector) || o.has("Complete") || o.has("Failed")
		}
		return top != o || !o.matches(c.selector)
	})
}

// Survey implements piepa.Layer.
func (c *Cluster) Survey(ctx context.Context) ([]piepa.Change, error) {
	pods := c.Options.Pods
	kinds := append([]string{kindPod, kindHPA, kindScaled, kindScaledJob}, workloadKinds...)
	n, err := c.listInventory(ctx, pods.Namespaces, kinds...)
	if err != nil {
		return nil, err
	}
	var changes []piepa.Change
	findings := c.unpausedScaledJobs(n)
	chosen, inUse, ready := map[types.UID]bool{}, map[string]bool{}, readyPods(n.pods)
	for _, o := range c.personas(n) {
		chosen[o.GetUID()], inUse[o.GetNamespace()] = true, true
		w := workloadOf(o, ready)
		scalers := slices.DeleteFunc(slices.Clone(n.scalers), func(s object) bool { return !targets(s, o) })
		w.Autoscaled = len(scalers) > 0
		if why := c.obstacle(n, o, scalers); why != "" {
			findings = append(findings, piepa.Finding{Item: o.item(), Problem: why})
		}
		was, err := json.Marshal(w)
		if err != nil {
			return nil, err
		}
		changes = append(changes, piepa.Change{Item: o.item(), Does: w.does(), Was: was})
	}
	for _, pod := range n.pods {
		if top := n.top(pod); c.selector.Matches(labels.Set(pod.GetLabels())) && !chosen[top.GetUID()] &&
			pod.GetDeletionTimestamp() == nil {
			inUse[pod.GetNamespace()] = true
			findings = append(findings, piepa.Finding{Item: pod.item(), Problem: whyUnpausable(pod, top)})
		}
	}
	for _, o := range n.scaledJobs {
		inUse[o.GetNamespace()] = inUse[o.GetNamespace()] || o.matches(c.selector)
	}
	for _, namespace := range pods.Namespaces {
		if !inUse[namespace] {
			findings = append(findings, piepa.Finding{Item: "namespace/" + namespace,
				Problem: fmt.Sprintf("the selector %q matches no workload there; check the spelling of both", pods.Selector)})
		}
	}
	if len(findings) > 0 {
		return nil, &fault.Refusal{
			Gate:    "pods",
			Figures: "the personas cannot be paused and restored exactly:" + piepa.Lines(findings),
			Hint:    "Fix that, and apply again",
		}
	}
	return changes, nil
}

// whyUnpausable explains a persona's pod that belongs to no chosen workload.
func whyUnpausable(pod, top object) string {
	switch ref := pod.owner(); {
	case ref == nil:
		return "a bare pod, which nothing would start again; run it from a Deployment, or delete it"
	case top == pod:
		return fmt.Sprintf("its owner, the %s %s, cannot be paused; stop it yourself", ref.Kind, ref.Name)
	}
	return fmt.Sprintf("it matches the selector and %s does not; label that too", top.item())
}

// targets reports whether an autoscaler acts on a workload.
func targets(scaler, o object) bool {
	kind := field[string](scaler, "spec", "scaleTargetRef", "kind")
	return field[string](scaler, "spec", "scaleTargetRef", "name") == o.GetName() &&
		scaler.GetNamespace() == o.GetNamespace() &&
		(kind == o.GetKind() || kind == "" && o.GetKind() == kindDeployment)
}

// obstacle says why a workload cannot be paused and restored exactly and what to do about it, or returns
// "".
func (c *Cluster) obstacle(n *inventory, o object, scalers []object) string {
	if field[string](o, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" {
		return "scaling it down would delete its volumes; set persistentVolumeClaimRetentionPolicy.whenScaled to Retain"
	}
	if !scalable(o.GetKind()) && !c.Options.Pods.PatchWorkloads {
		return "it cannot be scaled; set piepa.pods.patch_workloads, and bind the Role in deploy/piepa-role-patch.yaml"
	}
	for _, s := range scalers {
		if why := kedaObstacle(s); why != "" {
			return why
		}
		if least, set := field[any](s, "spec", "minReplicas").(int64); set && least == 0 {
			return "its autoscaler would wake it; give " + s.GetName() + " a minReplicas of 1"
		}
	}
	top := n.top(o)
	why := reconciler(top)
	unmanaged := slices.ContainsFunc(c.Options.Pods.Unmanaged, func(pattern string) bool {
		matched, _ := path.Match(pattern, top.item())
		return matched
	})
	if why == "" || unmanaged || n.ownedByPausedScaledJob(top) {
		return ""
	}
	return why + ", and list " + top.item() + " in piepa.pods.unmanaged"
}

// reconciler names the controller that would scale a workload up again and how to suspend it, or returns
// "".
func reconciler(o object) string {
	labels, annotations := o.GetLabels(), o.GetAnnotations()
	// Helm charts set Argo CD's older label too, so that counts only if Argo CD has written the object.
	byArgo := slices.ContainsFunc(o.GetManagedFields(),
		func(f meta.ManagedFieldsEntry) bool { return strings.HasPrefix(f.Manager, "argocd") })
	switch {
	case o.owner() != nil:
		return fmt.Sprintf("the operator of the %s %s would revive it; suspend that operator", o.owner().Kind, o.owner().Name)
	case byArgo || annotations["argocd.argoproj.io/tracking-id"] != "" || labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD would revive it; turn off its Application's automated sync " +
			"(under an ApplicationSet, first add /spec/syncPolicy to the set's ignoreApplicationDifferences)"
	case labels["kustomize.toolkit.fluxcd.io/name"] != "" &&
		annotations["kustomize.toolkit.fluxcd.io/reconcile"] != "disabled":
		return "Flux would revive it; annotate it with kustomize.toolkit.fluxcd.io/reconcile: disabled. " +
			"Or suspend its Kustomization"
	case labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux would revive it; suspend its HelmRelease"
	}
	return ""
}
