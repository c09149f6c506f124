package store

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// Kind says what a stored item holds.
type Kind string

// The kinds.
const (
	KindRecords Kind = "records" // a stage's output
	KindFile    Kind = "file"    // a clean HAR, a downloaded list
	KindPlan    Kind = "plan"    // a plan's folder, as tar
)

// Snapshot describes a stored item. Its Step names it, and places it in a scope.
type Snapshot struct {
	record.Step
	Kind  Kind              `json:"kind"`
	Size  int64             `json:"size"`
	Seq   uint64            `json:"seq"`             // of the audit entry that stored it last
	About map[string]string `json:"about,omitempty"` // for whoever stored a file
	Needs []string          `json:"needs,omitempty"` // snapshots that pruning must keep for it
	Blob  Blob              `json:"blob"`

	Indexed bool `json:"indexed,omitzero"` // its threats are among the scope's
}

// Item is a snapshot to be stored, with its content.
type Item struct {
	Snapshot
	Content *record.Spool
}

func (k Kind) bucket() []byte {
	if k == KindPlan {
		return bucketPlans
	}
	return bucketSnapshots
}

func (s *Snapshot) key() []byte { return []byte(s.Scope + "\x00" + s.Snapshot) }

func (s *Snapshot) span() span { return span{s.Kind.bucket(), s.key(), s.key()} }

// Put stores the items and the audit entry that tells of them: all of that, or none.
func (s *Store) Put(e *Entry, items ...Item) error {
	uploads := make([]*upload, len(items))
	var spans []span
	for i, item := range items {
		spans = append(spans, item.span())
		var err error
		uploads[i], err = s.startUpload(item)
		if err != nil {
			return err
		}
	}
	return s.update(func(tx *bolt.Tx) error {
		if err := appendEntry(tx, e); err != nil {
			return err
		}
		for i, item := range items {
			item.Seq, item.Size = e.Seq, item.Content.Size()
			if err := putSnapshot(tx, item.Snapshot, uploads[i]); err != nil {
				return err
			}
		}
		return nil
	}, spans...)
}

func putSnapshot(tx *bolt.Tx, snap Snapshot, u *upload) (err error) {
	bucket := tx.Bucket(snap.Kind.bucket())
	if old, ok := sameBlob(tx, snap, u.blob.Digest); ok { // it stays, as somebody may be reading it
		snap.Blob, err = old, deleteBlob(tx, u.blob.ID)
	} else {
		snap.Blob, err = u.finish(tx)
	}
	if err != nil {
		return err
	}
	value, _, err := encodeChecked(snap)
	if err != nil {
		return err
	}
	return bucket.Put(snap.key(), value)
}

// sameBlob returns the blob of snap, if that is stored already with these bytes.
func sameBlob(tx *bolt.Tx, snap Snapshot, digest string) (Blob, bool) {
	var old Snapshot
	_, ok := decodeChecked(tx.Bucket(snap.Kind.bucket()).Get(snap.key()), &old)
	return old.Blob, ok && old.Blob.Digest == digest
}

// List returns the scope's items of the given kinds, oldest first.
func (s *Store) List(scope string, kinds ...Kind) (list []Snapshot, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		list, err = listScope(tx, scope)
		return err
	}, lists...)
	return slices.DeleteFunc(list, func(s Snapshot) bool { return !slices.Contains(kinds, s.Kind) }), err
}

func listScope(tx *bolt.Tx, scope string) ([]Snapshot, error) {
	return listPrefix(tx, []byte(scope+"\x00"))
}

func listPrefix(tx *bolt.Tx, prefix []byte) ([]Snapshot, error) {
	var list []Snapshot
	for _, name := range [][]byte{bucketSnapshots, bucketPlans} {
		c := tx.Bucket(name).Cursor()
		for key, value := c.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, value = c.Next() {
			var snap Snapshot
			if _, ok := decodeChecked(value, &snap); !ok || !bytes.Equal(key, snap.key()) {
				return nil, damage("its list of %s was changed", name)
			}
			list = append(list, snap)
		}
	}
	slices.SortStableFunc(list, bySeq)
	return list, nil
}

func bySeq(a, b Snapshot) int { return cmp.Compare(a.Seq, b.Seq) }

// ErrNotFound marks an id that names no item.
var ErrNotFound = errors.New("nothing with the id")

// Find returns the scope's item whose id is, or starts with, id.
func (s *Store) Find(scope, id string, kinds ...Kind) (Snapshot, error) {
	list, err := s.List(scope, kinds...)
	if err != nil {
		return Snapshot{}, err
	}
	prefix := strings.TrimPrefix(strings.ToLower(id), "sha256:")
	list = slices.DeleteFunc(list, func(s Snapshot) bool {
		return prefix == "" || !strings.HasPrefix(strings.TrimPrefix(s.Snapshot, "sha256:"), prefix)
	})
	switch len(list) {
	case 0:
		return Snapshot{}, fault.Errorf("scope %s holds %w %q", scope, ErrNotFound, id).
			WithHint("`pure snapshot list` shows what it holds")
	case 1:
		return list[0], nil
	}
	return Snapshot{}, fault.Errorf("%d ids start with %q", len(list), id).WithHint("Give more of the id")
}
