package kube

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// object is anything that the API server gives.
type object struct{ *unstructured.Unstructured }

// field returns the zero value for a field that is absent, as the API means it.
func field[T any](o object, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	typed, _ := value.(T)
	return typed
}

func itemOf(kind, namespace, name string) string {
	return strings.ToLower(kind) + "/" + namespace + "/" + name
}

func (o object) item() string { return itemOf(o.GetKind(), o.GetNamespace(), o.GetName()) }

func (o object) owner() *meta.OwnerReference { return meta.GetControllerOfNoCopy(o) }

// has reports whether a condition is true.
func (o object) has(condition string) bool {
	return slices.ContainsFunc(field[[]any](o, "status", "conditions"), func(c any) bool {
		fields, _ := c.(map[string]any)
		return fields["type"] == condition && fields["status"] == "True"
	})
}

// observed reports whether a workload's controller has seen its newest change.
func (o object) observed() bool {
	generation := field[int64](o, "status", "observedGeneration")
	if o.GetKind() == kindRollout { // it gives the number as a string
		generation, _ = strconv.ParseInt(field[string](o, "status", "observedGeneration"), 10, 64)
	}
	return generation >= o.GetGeneration()
}

// running reports whether a pod may have a process. One that is terminating does.
func (o object) running() bool {
	phase := field[string](o, "status", "phase")
	return o.GetKind() == kindPod && phase != "Succeeded" && phase != "Failed"
}

func (o object) ready() bool { return o.running() && o.GetDeletionTimestamp() == nil && o.has("Ready") }

// podSelector returns the selector of a workload's pods, or "" for a CronJob.
func (o object) podSelector() string {
	var s meta.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(field[map[string]any](o, "spec", "selector"), &s) != nil {
		return ""
	}
	selector, err := meta.LabelSelectorAsSelector(&s)
	if err != nil {
		return ""
	}
	return selector.String()
}

// matches reports whether a workload is a persona, by its pods' labels or by its own. A label that
// it merely lacks does not make it one, since its pods may have it.
func (o object) matches(selector labels.Selector) bool {
	path := []string{"spec", "template", "metadata", "labels"}
	switch o.GetKind() {
	case kindCronJob:
		path = append([]string{"spec", "jobTemplate"}, path...)
	case kindScaledJob:
		path = slices.Insert(path, 1, "jobTargetRef")
	}
	template, _, _ := unstructured.NestedStringMap(o.Object, path...)
	own, both := labels.Set(o.GetLabels()), labels.Set{}
	maps.Copy(both, own)
	maps.Copy(both, template)
	requirements, _ := selector.Requirements()
	return selector.Matches(both) ||
		selector.Matches(own) &&
			!slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return !own.Has(r.Key()) })
}

func newObject(kind, namespace string, spec map[string]any) object {
	o := object{&unstructured.Unstructured{Object: map[string]any{"spec": spec}}}
	o.SetGroupVersionKind(resourceOf(kind).GroupVersion().WithKind(kind))
	o.SetNamespace(namespace)
	return o
}
