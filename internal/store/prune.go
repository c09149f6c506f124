package store

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	bolt "go.etcd.io/bbolt"
)

// abandonedAfter is far longer than any upload pauses between two transactions.
const abandonedAfter = time.Hour

// Retention says which of a scope's snapshots stay. Plans stay, with all that they need.
type Retention struct {
	Since time.Time // keep what was stored from then on
	Keep  int       // and this many of the newest of each stage
}

// Prunable returns what Prune would remove.
func (s *Store) Prunable(scope string, r Retention) (old []Snapshot, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		old, err = prunable(tx, scope, r)
		return err
	})
	return old, err
}

func prunable(tx *bolt.Tx, scope string, r Retention) ([]Snapshot, error) {
	list, err := listScope(tx, scope)
	needed, left := map[string]bool{}, map[string]int{}
	group := func(s Snapshot) string { return s.Stage + " " + string(s.Kind) }
	for _, snap := range list {
		left[group(snap)]++
		for _, id := range snap.Needs {
			needed[id] = true
		}
	}
	return slices.DeleteFunc(list, func(s Snapshot) bool {
		left[group(s)]--
		return s.Kind == KindPlan || needed[s.Snapshot] || !s.At.Before(r.Since) || left[group(s)] < r.Keep
	}), err
}

// Prune removes the snapshots of e's scope that r does not keep, and names them in e.
func (s *Store) Prune(e *Entry, r Retention) (old []Snapshot, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		if old, err = prunable(tx, e.Scope, r); err != nil {
			return err
		}
		blobs := abandoned(tx)
		var ids []string
		for _, snap := range old {
			ids, blobs = append(ids, snap.Snapshot), append(blobs, snap.Blob.ID)
			if err := tx.Bucket(bucketSnapshots).Delete(snap.key()); err != nil {
				return err
			}
		}
		for _, id := range blobs {
			if err := deleteBlob(tx, id); err != nil {
				return err
			}
		}
		e.Counts = map[string]int64{"removed": int64(len(old))}
		e.Detail, err = json.Marshal(map[string][]string{"removed": ids})
		if err != nil {
			return err
		}
		return appendEntry(tx, e)
	})
	return old, err
}

func abandoned(tx *bolt.Tx) (ids []uint64) {
	c := tx.Bucket(bucketPending).Cursor()
	for key, value := c.First(); key != nil; key, value = c.Next() {
		if time.Since(time.Unix(int64(binary.BigEndian.Uint64(value)), 0)) > abandonedAfter {
			ids = append(ids, binary.BigEndian.Uint64(key))
		}
	}
	return ids
}
