package kube

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"pure.example/pure/pkg/piepa"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		selector, own, pods string
		want                bool
	}{
		{"role=persona", "", "role=persona", true},
		{"role=persona", "role=persona", "role=web", true},
		{"role=persona", "", "role=web", false},
		{"tier!=core", "", "tier=core", false},
		{"tier!=core", "tier=core", "", false},
		{"tier!=core", "", "", true},
	} {
		o := newObject(kindDeployment, "n", map[string]any{})
		own, _ := labels.ConvertSelectorToLabelsMap(c.own)
		pods, _ := labels.ConvertSelectorToLabelsMap(c.pods)
		selector, _ := labels.Parse(c.selector)
		o.SetLabels(own)
		if err := unstructured.SetNestedStringMap(o.Object, pods, "spec", "template", "metadata", "labels"); err != nil ||
			o.matches(selector) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAnAutoscalerThatScalesFromZero(t *testing.T) {
	o, hpa := newObject(kindDeployment, "n", nil), newObject(kindHPA, "n", map[string]any{"minReplicas": int64(0)})
	if why := new(Cluster).obstacle(new(inventory), o, []object{hpa}); !strings.Contains(why, "would wake it") {
		t.Errorf("got %q", why)
	}
}

func TestLeaseHoldsACopyUpToItsLimit(t *testing.T) {
	lease, c := newObject(kindLease, "n", nil), piepa.ClusterCopy{
		ID:               "x",
		Journal:          make([]byte, 150<<10),
		HeartbeatTimeout: 15 * time.Second,
		StopRequested:    true,
	}
	_, _ = rand.Read(c.Journal)
	if err := writeCopy(lease, c); err != nil {
		t.Fatal(err)
	}
	if got := copyOf(lease); !bytes.Equal(got.Journal, c.Journal) || got.ID != c.ID ||
		got.HeartbeatTimeout != c.HeartbeatTimeout ||
		!got.StopRequested {
		t.Errorf("got %s, %v, %t", got.ID, got.HeartbeatTimeout, got.StopRequested)
	}
	c.Journal = append(c.Journal, c.Journal...)
	if err := writeCopy(lease, c); err == nil {
		t.Error("a journal past the limit was taken")
	}
}
