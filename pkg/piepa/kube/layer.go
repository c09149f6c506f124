package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pure.example/pure/pkg/piepa"
)

// live lists the objects of the workloads' kinds, and of the extra kinds, in the workloads' namespaces and
// the other ones. It also returns the live workloads by item.
func (c *Cluster) live(
	ctx context.Context, all []workload, others []string, extra ...string,
) (map[string]object, *inventory, error) {
	namespaces, kinds := map[string]bool{}, map[string]bool{}
	for _, namespace := range others {
		namespaces[namespace] = true
	}
	for _, w := range all {
		namespaces[w.Namespace], kinds[w.Kind] = true, true
	}
	for _, kind := range extra {
		kinds[kind] = true
	}
	n, err := c.listInventory(ctx, slices.Sorted(maps.Keys(namespaces)), slices.Sorted(maps.Keys(kinds))...)
	byItem := map[string]object{}
	for _, o := range n.workloads {
		byItem[o.item()] = o
	}
	return byItem, n, err
}

// CheckPermissions implements piepa.Layer. A dry run also meets the cluster's admission rules.
func (c *Cluster) CheckPermissions(ctx context.Context, changes []piepa.Change) error {
	return c.pause(ctx, changes, []string{meta.DryRunAll})
}

// Apply implements piepa.Layer.
func (c *Cluster) Apply(ctx context.Context, changes []piepa.Change) error {
	return c.pause(ctx, changes, nil)
}

func (c *Cluster) pause(ctx context.Context, changes []piepa.Change, dryRun []string) error {
	all, err := decode(changes)
	if err != nil {
		return err
	}
	live, _, err := c.live(ctx, all, nil)
	if err != nil {
		return err
	}
	var failed atomic.Bool
	return cmp.Or(inParallel(len(all), func(i int) error {
		if failed.Load() || ctx.Err() != nil {
			return ctx.Err()
		}
		// The call is never cancelled, since it could then take effect after the rollback.
		if err := c.move(context.WithoutCancel(ctx), all[i], live[all[i].item()], false, dryRun); err != nil {
			failed.Store(true)
			return fmt.Errorf("%s: %w", all[i].item(), err)
		}
		return nil
	})...)
}

// Verify implements piepa.Layer. It looks at the pods, since a workload reports no replicas while they are
// still terminating. Pods are never force-deleted, since that removes the object and not the process.
func (c *Cluster) Verify(ctx context.Context, changes []piepa.Change) (findings []piepa.Finding, err error) {
	all, err := decode(changes)
	if err != nil {
		return nil, err
	}
	// ReplicaSets are not listed: there are many, and their pods show whether they run.
	live, n, err := c.live(ctx, all, c.Options.Pods.Namespaces,
		kindPod, kindDeployment, kindStatefulSet, kindDaemonSet, kindJob, kindCronJob, kindScaledJob)
	if err != nil {
		return nil, err
	}
	findings = c.unpausedScaledJobs(n)
	active := map[string]object{}
	for _, o := range c.personas(n) {
		active[o.item()] = o
	}
	pods := newPodSet(n.pods)
	for _, w := range all {
		if o, ok := live[w.item()]; ok && !o.has("Complete") && !o.has("Failed") {
			active[w.item()] = o
		}
		for _, pod := range pods.of(w) {
			active[pod.item()] = pod
		}
	}
	for i, pod := range n.pods {
		if c.selector.Matches(pods.labels[i]) {
			active[pod.item()] = pod
		}
	}
	for _, item := range slices.Sorted(maps.Keys(active)) {
		var problem string
		switch o := active[item]; {
		case o.GetKind() == kindPod && o.GetDeletionTimestamp() != nil:
			problem = "it is still terminating"
		case o.GetKind() == kindPod:
			problem = "it is running"
		case o.size() == 0:
			continue
		case scalable(o.GetKind()):
			problem = fmt.Sprintf("it is scaled to %d", o.size())
		default:
			problem = "it is not paused"
		}
		findings = append(findings, piepa.Finding{Item: item, Problem: problem})
	}
	return findings, nil
}

// Undo implements piepa.Layer.
func (c *Cluster) Undo(ctx context.Context, changes []piepa.Change) (left []piepa.Finding) {
	all, err := decode(changes)
	if err != nil {
		return piepa.FailAll(changes, err)
	}
	// Each namespace is restored on its own, so that one which fails holds up no other.
	groups := map[string][]workload{}
	for _, w := range all {
		groups[w.Namespace] = append(groups[w.Namespace], w)
	}
	namespaces := slices.Sorted(maps.Keys(groups))
	found := make([][]piepa.Finding, len(namespaces))
	inParallel(len(namespaces), func(i int) error {
		found[i] = c.resume(ctx, groups[namespaces[i]])
		return nil
	})
	return slices.Concat(found...)
}

func failAll(all []workload, err error) (findings []piepa.Finding) {
	for _, w := range all {
		findings = append(findings, piepa.Finding{Item: w.item(), Problem: err.Error()})
	}
	return findings
}

func (c *Cluster) resume(ctx context.Context, all []workload) (left []piepa.Finding) {
	live, _, err := c.live(ctx, all, nil)
	if err != nil {
		return failAll(all, err)
	}
	var started []workload
	start := func(i int) error { return c.move(ctx, all[i], live[all[i].item()], true, nil) }
	for i, err := range inParallel(len(all), start) {
		if err != nil {
			left = append(left, failAll(all[i:i+1], err)...)
		} else {
			started = append(started, all[i])
		}
	}
	unready, err := piepa.Poll(ctx, c.Options.Wait, func() ([]piepa.Finding, error) { return c.unready(ctx, started) })
	if err != nil {
		unready = failAll(started, err)
	}
	return append(left, unready...)
}

// unready returns the workloads that do not yet serve as they did.
func (c *Cluster) unready(ctx context.Context, all []workload) (findings []piepa.Finding, err error) {
	kinds := []string{kindPod}
	if slices.ContainsFunc(all, func(w workload) bool { return w.Autoscaled }) {
		kinds = append(kinds, kindScaled)
	}
	live, n, err := c.live(ctx, all, nil, kinds...)
	if err != nil {
		return nil, err
	}
	ready := readyPods(n.pods)
	for _, w := range all {
		o, ok := live[w.item()]
		if !ok && w.Kind == kindJob {
			continue
		}
		var problem error
		switch want, have := w.Ready, int64(len(ready.of(w))); {
		case !ok:
			problem = errGone
		case n.heldAtZero(o):
			problem = fmt.Errorf("KEDA holds it at 0; remove %s from its ScaledObject", kedaReplicas)
		case o.size() != w.Size && (!w.Autoscaled || o.size() == 0):
			problem = fmt.Errorf("it is scaled to %d, and it had %d", o.size(), w.Size)
		case w.Size == 0 || want == 0:
		case !o.observed():
			problem = fmt.Errorf("its controller has not acted after %v", c.Options.Wait)
		default:
			if w.Kind == kindDaemonSet { // nodes may have gone
				want = min(want, field[int64](o, "status", "desiredNumberScheduled"))
			} else {
				want = min(want, o.size())
			}
			if have < want {
				problem = fmt.Errorf("%d of %d pods are Ready after %v", have, want, c.Options.Wait)
			}
		}
		if problem != nil {
			findings = append(findings, piepa.Finding{Item: w.item(), Problem: problem.Error()})
		}
	}
	return findings, nil
}
