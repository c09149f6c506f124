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

// Retention says which of a scope's items stay. A plan that stays keeps all that it needs.
type Retention struct {
	Since      time.Time       // keep the snapshots that were stored from then on; zero keeps all
	PlansSince time.Time       // and the plans
	Keep       int             // and this many of the newest of each stage
	Armed      map[string]bool // and these plans, by id
}

// Prunable returns what Prune would remove.
func (s *Store) Prunable(scope string, r Retention) (old []Snapshot, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		old, err = prunable(tx, scope, r)
		return err
	}, lists...)
	return old, err
}

func prunable(tx *bolt.Tx, scope string, r Retention) (old []Snapshot, err error) {
	list, err := listScope(tx, scope)
	needed, newer := map[string]bool{}, map[string]int{}
	for _, snap := range slices.Backward(list) {
		group, since := snap.Stage+" "+string(snap.Kind), r.Since
		if snap.Kind == KindPlan {
			since = r.PlansSince
		}
		newer[group]++
		if snap.At.Before(since) && newer[group] > r.Keep && !r.Armed[snap.Snapshot] {
			old = append(old, snap)
			continue
		}
		for _, id := range snap.Needs {
			needed[id] = true
		}
	}
	slices.Reverse(old)
	return slices.DeleteFunc(old, func(s Snapshot) bool { return s.Kind != KindPlan && needed[s.Snapshot] }), err
}

// Prune removes the items of e's scope that r does not keep, and names them in e.
func (s *Store) Prune(e *Entry, r Retention) (old []Snapshot, err error) {
	err = s.update(func(tx *bolt.Tx) error {
		old, err = prunable(tx, e.Scope, r)
		if err != nil {
			return err
		}
		blobs := abandoned(tx)
		var ids []string
		for _, snap := range old {
			ids, blobs = append(ids, snap.Snapshot), append(blobs, snap.Blob.ID)
			if err := tx.Bucket(snap.Kind.bucket()).Delete(snap.key()); err != nil {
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
	}, append([]span{{bucket: bucketChunks}}, lists...)...)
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
