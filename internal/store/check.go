package store

import (
	"encoding/binary"
	"errors"
	"runtime"

	"github.com/go-json-experiment/json"
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
)

// The events that the store itself adds to the audit trail.
const (
	EventRolledBack = "store-rolled-back" // an older copy of the file was put back
	EventSalvaged   = "store-salvaged"
	EventLost       = "lost" // it stands in for an entry that a salvage could not read
)

// Checked is the result of a check of the whole file.
type Checked struct {
	Head      Head
	Items     []Snapshot // of every scope
	Incidents []Entry    // the roll-backs and salvages that the audit trail records
	Lost      int        // audit entries that a salvage has replaced
}

// Check verifies the file's structure, the audit trail, and every scope's items and threats. The trail
// must hold the head of the last write here, and the quoted hash if there is one.
func (s *Store) Check(quoted string) (Checked, error) {
	checked, err := s.checkContent(quoted)
	if err != nil {
		return checked, err
	}
	return checked, s.view(func(tx *bolt.Tx) error {
		if known := s.readStamp().Head; !holds(tx, known) {
			return fault.Errorf("it was rolled back: the audit trail has lost entry %d, which was written here", known.Seq).
				WithHint("If you have put an older copy back, the next run records that in the audit trail")
		}
		return nil
	}, span{bucket: bucketAudit})
}

func (s *Store) checkContent(quoted string) (checked Checked, err error) {
	err = s.open(true, func(h *handle) error {
		if err := h.checkAll(); err != nil {
			return err
		}
		return h.db.View(inspected(func(tx *bolt.Tx) error {
			checked.Items, err = listPrefix(tx, nil)
			return errors.Join(err, checkThreats(tx), checkPending(tx, checked.Items))
		}))
	})
	if err != nil && !errors.Is(err, errAbsent) {
		return checked, err
	}
	if err := s.checkAudit(quoted, &checked); err != nil {
		return checked, err
	}
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for _, snap := range checked.Items {
		group.Go(func() error {
			if err := s.Verify(snap); !errors.Is(err, errPruned) {
				return err
			}
			return nil
		})
	}
	return checked, group.Wait()
}

// checkPending keeps pruning from taking a stored item's blob for an abandoned one.
func checkPending(tx *bolt.Tx, items []Snapshot) error {
	for _, snap := range items {
		if tx.Bucket(bucketPending).Get(uint64Key(snap.Blob.ID)) != nil {
			return damage("its list of unfinished items was changed")
		}
	}
	return nil
}

// checkSequence keeps a new blob from taking the number of an old one.
func checkSequence(tx *bolt.Tx) error {
	chunks := tx.Bucket(bucketChunks)
	key, _ := chunks.Cursor().Last()
	if key != nil && (len(key) != chunkKeySize || binary.BigEndian.Uint64(key) > chunks.Sequence()) {
		return damage("its count of items was changed")
	}
	return nil
}

// holds reports whether the audit trail has a head.
func holds(tx *bolt.Tx, h Head) bool {
	hash, ok := decodeChecked(tx.Bucket(bucketAudit).Get(uint64Key(h.Seq)), new(Entry))
	return h.Seq == 0 || ok && hash == h.Hash
}

// noteRollBack records that the trail has lost the head of the last write.
func (s *Store) noteRollBack(tx *bolt.Tx, known Head) (err error) {
	e := s.NewEntry(EventRolledBack)
	e.Flags = []string{"rolled-back"}
	e.Detail, err = json.Marshal(map[string]Head{"lost_head": known})
	if err != nil {
		return err
	}
	return appendEntry(tx, e)
}
