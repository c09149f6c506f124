package kube

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
)

// LeaseName names the lock in every persona namespace.
const LeaseName = "pure-piepa"

const (
	keyJournal       = "pure.example/journal" // gzip, then base64
	keyStopRequested = "pure.example/recalled"

	maxPacked   = 250 << 10 // an object's annotations hold 256 KiB
	maxUnpacked = 64 << 20
)

// Leases is a piepa.ClusterLock. It keeps one Lease in each namespace, so that two benches which share a
// namespace exclude each other.
type Leases struct{ c *Cluster }

// Leases returns the cluster's lock.
func (c *Cluster) Leases() Leases { return Leases{c} }

// CheckPermissions implements piepa.ClusterLock.
func (l Leases) CheckPermissions(ctx context.Context) error {
	for _, namespace := range l.c.Options.Pods.Namespaces {
		for _, verb := range []string{"create", "get", "update", "delete"} {
			attributes := map[string]any{
				"namespace": namespace,
				"verb":      verb,
				"group":     resourceOf(kindLease).Group,
				"resource":  "leases",
			}
			if verb != "create" {
				attributes["name"] = LeaseName
			}
			review, err := l.create(ctx, newObject(kindReview, "", map[string]any{"resourceAttributes": attributes}))
			if err != nil {
				return err
			}
			if !field[bool](review, "status", "allowed") {
				return &fault.Refusal{
					Gate:    "permission",
					Figures: fmt.Sprintf("this user may not %s the lease %s in %s", verb, LeaseName, namespace),
					Hint:    hintRole,
				}
			}
		}
	}
	return nil
}

func (l Leases) create(ctx context.Context, o object) (object, error) {
	u, err := call(l.c, o.GetKind(), o.GetNamespace(), func(r endpoint) (*unstructured.Unstructured, error) {
		return r.Create(ctx, o.Unstructured, meta.CreateOptions{})
	})
	return object{u}, err
}

func writeCopy(lease object, c piepa.ClusterCopy) error {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(c.Journal)
	_ = w.Close()
	annotations := map[string]string{keyJournal: base64.StdEncoding.EncodeToString(packed.Bytes())}
	if size := len(annotations[keyJournal]); size > maxPacked {
		return fault.Errorf("the journal takes %d KiB, and the cluster's copy holds %d", size>>10, maxPacked>>10).
			WithHint("Announce fewer, wider prefixes")
	}
	if c.StopRequested {
		annotations[keyStopRequested] = "true"
	}
	lease.SetName(LeaseName)
	lease.SetAnnotations(annotations)
	lease.Object["spec"] = map[string]any{
		"holderIdentity": c.ID, "leaseDurationSeconds": int64(c.HeartbeatTimeout/time.Second) + 1,
		"renewTime": time.Now().UTC().Format(meta.RFC3339Micro), // the server takes exactly six digits
	}
	return nil
}

// copyOf reads a Lease. The copy's journal is nil if it is damaged.
func copyOf(lease object) *piepa.ClusterCopy {
	c := &piepa.ClusterCopy{
		ID: field[string](lease, "spec", "holderIdentity"), Heartbeat: field[string](lease, "spec", "renewTime"),
		HeartbeatTimeout: time.Duration(field[int64](lease, "spec", "leaseDurationSeconds")-1) * time.Second,
		StopRequested:    lease.GetAnnotations()[keyStopRequested] != "",
	}
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(lease.GetAnnotations()[keyJournal]))
	if r, err := gzip.NewReader(packed); err == nil {
		if text, err := io.ReadAll(io.LimitReader(r, maxUnpacked)); err == nil {
			c.Journal = text
		}
	}
	return c
}

// Create implements piepa.ClusterLock. Everybody takes the namespaces in the same order, so one wins.
func (l Leases) Create(ctx context.Context, c piepa.ClusterCopy) error {
	for _, namespace := range l.c.Options.Pods.Namespaces {
		lease := newObject(kindLease, namespace, nil)
		err := writeCopy(lease, c)
		if err == nil {
			_, err = l.create(ctx, lease)
		}
		if apierrors.IsAlreadyExists(err) {
			lease, err = l.c.get(ctx, kindLease, namespace, LeaseName)
			if err != nil || copyOf(lease).ID != c.ID {
				return errors.Join(piepa.ErrTaken, l.Delete(ctx, c.ID))
			}
		}
		if err != nil {
			return fmt.Errorf("cannot lock the cluster: %w", err)
		}
	}
	return nil
}

// Read implements piepa.ClusterLock.
func (l Leases) Read(ctx context.Context) (*piepa.ClusterCopy, error) {
	for _, namespace := range l.c.Options.Pods.Namespaces {
		lease, err := l.c.get(ctx, kindLease, namespace, LeaseName)
		if err == nil {
			return copyOf(lease), nil
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("cannot read the cluster's copy of the journal: %w", err)
		}
	}
	return nil, nil
}

// eachLease calls do on each Lease of an isolation, again after a conflict, and counts those that it
// found.
func (l Leases) eachLease(ctx context.Context, id string, do func(object, endpoint) error) (found int, err error) {
	// The order is reversed, so that the Lease which Read and Create look at first is the last to go.
	for _, namespace := range slices.Backward(l.c.Options.Pods.Namespaces) {
		for try := 1; ; try++ {
			lease, err := l.c.get(ctx, kindLease, namespace, LeaseName)
			if err == nil && field[string](lease, "spec", "holderIdentity") != id {
				break
			}
			if err == nil {
				_, err = call(l.c, kindLease, namespace, func(r endpoint) (any, error) { return nil, do(lease, r) })
			}
			if err == nil {
				found++
			}
			if err == nil || apierrors.IsNotFound(err) {
				break
			}
			if !apierrors.IsConflict(err) || try == maxConflicts {
				return found, err
			}
		}
	}
	return found, nil
}

// Update implements piepa.ClusterLock.
func (l Leases) Update(ctx context.Context, id string, edit func(*piepa.ClusterCopy) error) error {
	found, err := l.eachLease(ctx, id, func(lease object, r endpoint) error {
		c := copyOf(lease)
		err := edit(c)
		if err == nil {
			err = writeCopy(lease, *c)
		}
		if err == nil {
			_, err = r.Update(ctx, lease.Unstructured, meta.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot write the cluster's copy of the journal: %w", err)
	}
	if found == 0 {
		return piepa.ErrLost
	}
	return nil
}

// Delete implements piepa.ClusterLock.
func (l Leases) Delete(ctx context.Context, id string) error {
	_, err := l.eachLease(ctx, id, func(lease object, r endpoint) error {
		return r.Delete(ctx, LeaseName, meta.DeleteOptions{Preconditions: meta.NewUIDPreconditions(string(lease.GetUID()))})
	})
	if err != nil {
		return fmt.Errorf("cannot unlock the cluster: %w", err)
	}
	return nil
}
