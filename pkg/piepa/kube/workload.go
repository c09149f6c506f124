package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/verbose"
)

// pauseLabel is a node label that no node has. A DaemonSet that asks for it runs nowhere.
const pauseLabel = "pure.example/paused"

// workload is the state of a persona before it was paused, kept in Change.Was for the restore.
type workload struct {
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// Size is its replicas or, for a kind that has none, 1 if it was running. A pause makes it 0.
	Size       int64  `json:"size"`
	Ready      int64  `json:"ready"` // a restore waits for only this many Ready pods
	Selector   string `json:"selector,omitzero"`
	Autoscaled bool   `json:"autoscaled,omitzero"`
}

func scalable(kind string) bool {
	return kind == kindDeployment || kind == kindStatefulSet || kind == kindReplicaSet || kind == kindRollout
}

func (o object) size() int64 {
	switch {
	case o.GetKind() == kindRollout && field[any](o, "spec", "replicas") == nil: // no default is filled in
		return 1
	case scalable(o.GetKind()):
		return field[int64](o, "spec", "replicas")
	case field[bool](o, "spec", "suspend"), field[string](o, "spec", "template", "spec", "nodeSelector", pauseLabel) != "":
		return 0
	}
	return 1
}

func workloadOf(o object, ready podSet) workload {
	w := workload{
		Kind:      o.GetKind(),
		Namespace: o.GetNamespace(),
		Name:      o.GetName(),
		UID:       o.GetUID(),
		Size:      o.size(),
		Selector:  o.podSelector(),
	}
	if w.Kind != kindJob { // its pods may end at any time
		w.Ready = int64(len(ready.of(w)))
	}
	return w
}

func (w workload) item() string { return itemOf(w.Kind, w.Namespace, w.Name) }

func (w workload) does() string {
	switch {
	case w.Size == 0:
		return "keep paused"
	case scalable(w.Kind):
		return fmt.Sprintf("scale from %d to 0", w.Size)
	case w.Kind == kindDaemonSet:
		return "take off every node"
	}
	return "suspend"
}

func decode(changes []piepa.Change) ([]workload, error) {
	all := make([]workload, len(changes))
	for i, c := range changes {
		if err := json.Unmarshal(c.Was, &all[i]); err != nil || all[i].item() != c.Item ||
			!slices.Contains(workloadKinds, all[i].Kind) {
			return nil, fmt.Errorf("the journal's item %s is damaged", c.Item)
		}
	}
	return all, nil
}

// podSet is some pods, and their labels.
type podSet struct {
	pods   []object
	labels []labels.Set
}

func newPodSet(pods []object) podSet {
	s := podSet{pods: pods}
	for _, pod := range pods {
		s.labels = append(s.labels, pod.GetLabels())
	}
	return s
}

func readyPods(pods []object) podSet {
	return newPodSet(slices.DeleteFunc(slices.Clone(pods), func(pod object) bool { return !pod.ready() }))
}

// of returns the pods of a workload.
func (s podSet) of(w workload) (pods []object) {
	selector, err := labels.Parse(w.Selector)
	if err != nil || selector.Empty() {
		return nil
	}
	for i, pod := range s.pods {
		if selector.Matches(s.labels[i]) && pod.GetNamespace() == w.Namespace {
			pods = append(pods, pod)
		}
	}
	return pods
}

// resize scales, pauses or resumes a workload. It fails with a conflict if the workload has changed since
// it was read.
func (c *Cluster) resize(ctx context.Context, o object, size int64, dryRun []string) error {
	type fields = map[string]any
	verbose.Log("workload resize", "item", o.item(), "size", size, "dry_run", len(dryRun) > 0)
	body := fields{"metadata": fields{"uid": o.GetUID(), "resourceVersion": o.GetResourceVersion()}}
	switch {
	case scalable(o.GetKind()):
		body["spec"] = fields{"replicas": size}
		return c.patch(ctx, o, body, dryRun, "scale")
	case o.GetKind() == kindDaemonSet:
		var value any // null removes the key
		if size == 0 {
			value = "true"
		}
		body["spec"] = fields{"template": fields{"spec": fields{"nodeSelector": fields{pauseLabel: value}}}}
	default:
		body["spec"] = fields{"suspend": size == 0}
	}
	return c.patch(ctx, o, body, dryRun)
}

var (
	errGone     = errors.New("somebody else has deleted it")
	errReplaced = errors.New("somebody else has replaced it; it was left alone")
)

// maxConflicts bounds the tries of a write. Every change of status is a conflict too.
const maxConflicts = 30

// move pauses or resumes a workload, and fails without a change if it has any third size.
// Live is the workload as last read, if it existed.
func (c *Cluster) move(ctx context.Context, w workload, live object, resuming bool, dryRun []string) (err error) {
	from, to := w.Size, int64(0)
	if resuming {
		from, to = to, from
	}
	for range maxConflicts {
		switch {
		case live.Unstructured == nil && w.Kind == kindJob: // finished ones are cleared away
			return nil
		case live.Unstructured == nil:
			return errGone
		case live.GetUID() != w.UID:
			return errReplaced
		case live.size() == to:
			return nil
		case w.Autoscaled && live.size() > 0 && resuming: // the autoscaler has taken over again
			return nil
		case live.size() != from && !(w.Autoscaled && to == 0 && from > 0):
			return fmt.Errorf("somebody else has scaled it to %d, and it had %d; it was left alone", live.size(), w.Size)
		}
		err = c.resize(ctx, live, to, dryRun)
		if !apierrors.IsConflict(err) {
			return err
		}
		var readErr error
		live, readErr = c.get(ctx, w.Kind, w.Namespace, w.Name)
		if readErr != nil {
			return readErr
		}
	}
	return err
}
