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
	"k8s.io/client-go/dynamic"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
)

// LeaseName names the lock in every persona namespace.
const LeaseName = "pure-piepa"

const (
	keyJournal  = "pure.example/journal" // gzip, then base64
	keyRecalled = "pure.example/recalled"

	mostPacked   = 250 << 10 // an object's annotations hold 256 KiB
	mostUnpacked = 64 << 20
)

// Leases is a vault. With one in each namespace, two benches that share any namespace exclude each other.
type Leases struct{ c *Cluster }

// Vault returns the cluster's vault.
func (c *Cluster) Vault() Leases { return Leases{c} }

// Permit implements piepa.Vault.
func (l Leases) Permit(ctx context.Context) error {
	for _, namespace := range l.c.Options.Pods.Namespaces {
		for _, verb := range []string{"create", "get", "update", "delete"} {
			attributes := map[string]any{"namespace": namespace, "verb": verb, "group": resourceOf(kindLease).Group, "resource": "leases"}
			if verb != "create" {
				attributes["name"] = LeaseName
			}
			review, err := l.create(ctx, newObject(kindReview, "", map[string]any{"resourceAttributes": attributes}))
			if err != nil {
				return err
			}
			if !field[bool](review, "status", "allowed") {
				return &fault.Refusal{Gate: "permission", Figures: fmt.Sprintf("this user may not %s the lease %s in %s", verb, LeaseName, namespace), Hint: remedyRole}
			}
		}
	}
	return nil
}

func newObject(kind, namespace string, spec map[string]any) object {
	o := object{&unstructured.Unstructured{Object: map[string]any{"spec": spec}}}
	o.SetGroupVersionKind(resourceOf(kind).GroupVersion().WithKind(kind))
	o.SetNamespace(namespace)
	return o
}

func (l Leases) create(ctx context.Context, o object) (object, error) {
	u, err := call(l.c, o.GetKind(), o.GetNamespace(), func(r dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return r.Create(ctx, o.Unstructured, meta.CreateOptions{})
	})
	return object{u}, err
}

func fill(lease object, c piepa.Copy) error {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(c.Journal)
	_ = w.Close()
	annotations := map[string]string{keyJournal: base64.StdEncoding.EncodeToString(packed.Bytes())}
	if size := len(annotations[keyJournal]); size > mostPacked {
		return fault.Errorf("the journal takes %d KiB, and the cluster's copy holds %d", size>>10, mostPacked>>10).
			WithHint("Announce fewer, wider prefixes")
	}
	if c.Recalled {
		annotations[keyRecalled] = "true"
	}
	lease.SetName(LeaseName)
	lease.SetAnnotations(annotations)
	lease.Object["spec"] = map[string]any{
		"holderIdentity": c.ID, "leaseDurationSeconds": int64(c.Patience/time.Second) + 1,
		"renewTime": time.Now().UTC().Format(meta.RFC3339Micro), // the server takes exactly six digits
	}
	return nil
}

// copyOf gives no journal for one that is damaged.
func copyOf(lease object) *piepa.Copy {
	c := &piepa.Copy{
		ID: field[string](lease, "spec", "holderIdentity"), Beat: field[string](lease, "spec", "renewTime"),
		Patience: time.Duration(field[int64](lease, "spec", "leaseDurationSeconds")-1) * time.Second,
		Recalled: lease.GetAnnotations()[keyRecalled] != "",
	}
	if r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(lease.GetAnnotations()[keyJournal]))); err == nil {
		if text, err := io.ReadAll(io.LimitReader(r, mostUnpacked)); err == nil {
			c.Journal = text
		}
	}
	return c
}

// Create implements piepa.Vault. Everybody takes the namespaces in the same order, so one wins.
func (l Leases) Create(ctx context.Context, c piepa.Copy) error {
	for _, namespace := range l.c.Options.Pods.Namespaces {
		lease := newObject(kindLease, namespace, nil)
		err := fill(lease, c)
		if err == nil {
			_, err = l.create(ctx, lease)
		}
		if apierrors.IsAlreadyExists(err) {
			if lease, err = l.c.get(ctx, kindLease, namespace, LeaseName); err != nil || copyOf(lease).ID != c.ID {
				return errors.Join(piepa.ErrTaken, l.Delete(ctx, c.ID))
			}
		}
		if err != nil {
			return fmt.Errorf("cannot lock the cluster: %w", err)
		}
	}
	return nil
}

// Read implements piepa.Vault.
func (l Leases) Read(ctx context.Context) (*piepa.Copy, error) {
	for _, namespace := range l.c.Options.Pods.Namespaces {
		if lease, err := l.c.get(ctx, kindLease, namespace, LeaseName); err == nil {
			return copyOf(lease), nil
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("cannot read the cluster's copy of the journal: %w", err)
		}
	}
	return nil, nil
}

// ours calls do on each lease of an isolation, again after a conflict, and counts those that it found.
func (l Leases) ours(ctx context.Context, id string, do func(object, dynamic.ResourceInterface) error) (found int, err error) {
	// Backwards, so that the lease which Read finds and Create meets is the last to go.
	for _, namespace := range slices.Backward(l.c.Options.Pods.Namespaces) {
		for try := 1; ; try++ {
			lease, err := l.c.get(ctx, kindLease, namespace, LeaseName)
			if err == nil && field[string](lease, "spec", "holderIdentity") != id {
				break
			}
			if err == nil {
				_, err = call(l.c, kindLease, namespace, func(r dynamic.ResourceInterface) (any, error) { return nil, do(lease, r) })
			}
			if err == nil {
				found++
			}
			if err == nil || apierrors.IsNotFound(err) {
				break
			}
			if !apierrors.IsConflict(err) || try == mostConflicts {
				return found, err
			}
		}
	}
	return found, nil
}

// Update implements piepa.Vault.
func (l Leases) Update(ctx context.Context, id string, edit func(*piepa.Copy) error) error {
	found, err := l.ours(ctx, id, func(lease object, r dynamic.ResourceInterface) error {
		c := copyOf(lease)
		err := edit(c)
		if err == nil {
			err = fill(lease, *c)
		}
		if err == nil {
			_, err = r.Update(ctx, lease.Unstructured, meta.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot write the cluster's copy of the journal: %w", err)
	} else if found == 0 {
		return piepa.ErrLost
	}
	return nil
}

// Delete implements piepa.Vault.
func (l Leases) Delete(ctx context.Context, id string) error {
	_, err := l.ours(ctx, id, func(lease object, r dynamic.ResourceInterface) error {
		return r.Delete(ctx, LeaseName, meta.DeleteOptions{Preconditions: meta.NewUIDPreconditions(string(lease.GetUID()))})
	})
	if err != nil {
		return fmt.Errorf("cannot unlock the cluster: %w", err)
	}
	return nil
}
