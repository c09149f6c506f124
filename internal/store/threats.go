package store

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// bucketThreats is made by its first write, so a store without it is whole.
var bucketThreats = []byte("threats")

// threatSize is the length of a stored threat: a hash and its marks.
const threatSize = 8 + 1

// Threats holds a scope's harmful URLs as marks by hash. Pruning leaves them alone.
type Threats map[uint64]uint8

type threatIndex struct {
	Scope   string `json:"scope,omitzero"` // as in its key, which has no checksum
	Through uint64 `json:"through"`        // the Seq up to which every snapshot has been indexed
	Threats []byte `json:"threats"`        // sorted
}

func readThreats(tx *bolt.Tx, scope string) (threats Threats, through uint64, err error) {
	var index threatIndex
	if bucket := tx.Bucket(bucketThreats); bucket != nil && bucket.Get([]byte(scope)) != nil {
		_, ok := decodeChecked(bucket.Get([]byte(scope)), &index)
		if !ok || len(index.Threats)%threatSize != 0 || cmp.Or(index.Scope, scope) != scope {
			return nil, 0, damage("its list of threats was changed")
		}
	}
	threats = make(Threats, len(index.Threats)/threatSize)
	index.addTo(threats)
	return threats, index.Through, nil
}

func (index threatIndex) addTo(threats Threats) {
	for threat := range slices.Chunk(index.Threats, threatSize) {
		threats[binary.BigEndian.Uint64(threat)] |= threat[threatSize-1]
	}
}

func checkThreats(tx *bolt.Tx) error {
	bucket := tx.Bucket(bucketThreats)
	if bucket == nil {
		return nil
	}
	return bucket.ForEach(func(scope, _ []byte) error {
		_, _, err := readThreats(tx, string(scope))
		return err
	})
}

// Threats returns a scope's threats, and its snapshots of records whose threats are not yet among them.
func (s *Store) Threats(scope string) (threats Threats, unread []Snapshot, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		var through uint64
		threats, through, err = readThreats(tx, scope)
		if err != nil {
			return err
		}
		unread, err = listScope(tx, scope)
		unread = slices.DeleteFunc(unread, func(s Snapshot) bool {
			return s.Kind != KindRecords || s.Indexed || s.Seq <= through
		})
		return err
	}, lists...)
	return threats, unread, err
}

// AddThreats adds to a scope's threats. If they come from the unread snapshots, through is the last one's Seq.
func (s *Store) AddThreats(scope string, more Threats, through uint64) error {
	if len(more) == 0 && through == 0 {
		return nil
	}
	return s.update(func(tx *bolt.Tx) error {
		threats, before, err := readThreats(tx, scope)
		if err != nil {
			return err
		}
		changed := through > before
		for hash, marks := range more {
			changed = changed || marks&^threats[hash] != 0
			threats[hash] |= marks
		}
		if !changed {
			return nil
		}
		index := threatIndex{Scope: scope, Through: max(before, through)}
		for _, hash := range slices.Sorted(maps.Keys(threats)) {
			index.Threats = append(binary.BigEndian.AppendUint64(index.Threats, hash), threats[hash])
		}
		value, _, err := encodeChecked(index)
		if err != nil {
			return err
		}
		bucket, err := tx.CreateBucketIfNotExists(bucketThreats)
		if err != nil {
			return err
		}
		return bucket.Put([]byte(scope), value)
	})
}
