package store

import (
	"bytes"
	"cmp"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	bolt "go.etcd.io/bbolt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// Entry is one event of the audit trail.
type Entry struct {
	Seq       uint64            `json:"seq"`
	At        time.Time         `json:"at"`
	Event     string            `json:"event"` // a stage, or a transition of the bench
	Operator  string            `json:"operator"`
	TestID    string            `json:"test_id,omitzero"`
	Scope     string            `json:"scope"`
	Labels    map[string]string `json:"labels,omitempty"`
	Inputs    []record.Input    `json:"inputs,omitempty"`
	Output    string            `json:"output,omitzero"`
	Counts    map[string]int64  `json:"counts,omitempty"`
	Flags     []string          `json:"flags,omitempty"`
	Exit      int               `json:"exit"`
	Detail    jsontext.Value    `json:"detail,omitzero"`     // what is particular to the event
	StandsFor string            `json:"stands_for,omitzero"` // the hash of the entry that a salvage found lost
	Prev      string            `json:"prev"`
	Hash      string            `json:"hash,omitzero"` // of the entry without this field
}

// Head names the newest entry. A copy kept elsewhere shows if the trail was later cut short.
type Head struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

// Append adds e to the chain, filling in Seq, Prev and Hash.
func (s *Store) Append(e *Entry) error {
	return s.update(func(tx *bolt.Tx) error { return appendEntry(tx, e) })
}

func appendEntry(tx *bolt.Tx, e *Entry) error {
	last, err := head(tx)
	if err != nil {
		return err
	}
	e.Seq, e.Prev, e.Hash = last.Seq+1, last.Hash, ""
	return putEntry(tx, e)
}

// putEntry makes e the head, and fills in its Hash.
func putEntry(tx *bolt.Tx, e *Entry) error {
	value, hash, err := encodeChecked(e)
	if err != nil {
		return err
	}
	e.Hash = hash
	if err := tx.Bucket(bucketAudit).Put(uint64Key(e.Seq), value); err != nil {
		return err
	}
	return tx.Bucket(bucketMeta).Put(keyHead, []byte(hash))
}

// Head returns the chain's head, which is zero while the chain is empty.
func (s *Store) Head() (h Head, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		h, err = head(tx)
		return err
	})
	return h, err
}

func head(tx *bolt.Tx) (Head, error) {
	var e Entry
	if key, value := tx.Bucket(bucketAudit).Cursor().Last(); key != nil {
		var ok bool
		e.Hash, ok = decodeChecked(value, &e)
		if !ok {
			return Head{}, damage("the newest audit entry was changed")
		}
	}
	if e.Hash != string(tx.Bucket(bucketMeta).Get(keyHead)) {
		return Head{}, damage("the audit trail was cut or changed after entry %d", e.Seq)
	}
	return Head{e.Seq, e.Hash}, nil
}

// Entries returns the audit trail of every scope, oldest first, and ends with an error where the
// chain is broken. The store is not held while the caller works.
func (s *Store) Entries() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var last Head
		for {
			page, err := s.entriesAfter(last)
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
				last = Head{e.Seq, e.Hash}
			}
			if err != nil {
				yield(Entry{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
		}
	}
}

func (s *Store) entriesAfter(last Head) (page []Entry, err error) {
	const pageSize = 2000
	err = s.view(func(tx *bolt.Tx) error {
		c := tx.Bucket(bucketAudit).Cursor()
		for key, value := c.Seek(uint64Key(last.Seq + 1)); key != nil && len(page) < pageSize; key, value = c.Next() {
			var e Entry
			hash, ok := decodeChecked(value, &e)
			switch want := last.Seq + 1; {
			case !ok:
				return damage("audit entry %d was changed", want)
			case e.Seq != want || !bytes.Equal(key, uint64Key(want)):
				return damage("audit entry %d is missing or out of order", want)
			case e.Prev != last.Hash:
				return damage("audit entry %d does not follow from the one before it", want)
			}
			e.Hash = cmp.Or(e.StandsFor, hash)
			last, page = Head{e.Seq, e.Hash}, append(page, e)
		}
		return nil
	}, span{bucketAudit, uint64Key(last.Seq), uint64Key(last.Seq + pageSize + 1)})
	return page, err
}

// Newest returns the newest entry whose event starts with prefix and that matches, or nil.
func (s *Store) Newest(prefix string, matches func(*Entry) bool) (found *Entry, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		c := tx.Bucket(bucketAudit).Cursor()
		for key, value := c.Last(); key != nil && found == nil; key, value = c.Prev() {
			if !bytes.Contains(value, []byte(`"event":"`+prefix)) { // most entries need no decoding
				continue
			}
			var e Entry
			if _, ok := decodeChecked(value, &e); !ok {
				return damage("an audit entry was changed")
			}
			if strings.HasPrefix(e.Event, prefix) && matches(&e) {
				found = &e
			}
		}
		return nil
	}, span{bucket: bucketAudit})
	return found, err
}

// checkAudit checks the whole chain. If quoted is the hash of an earlier head, the chain must still hold
// that entry.
func (s *Store) checkAudit(quoted string, checked *Checked) error {
	found := quoted == ""
	quoted = "sha256:" + strings.TrimPrefix(strings.ToLower(quoted), "sha256:")
	for e, err := range s.Entries() {
		if err != nil {
			return err
		}
		checked.Head, found = Head{e.Seq, e.Hash}, found || e.Hash == quoted
		switch {
		case e.Event == EventLost || e.StandsFor != "":
			checked.Lost++
		case e.Event == EventRolledBack || e.Event == EventSalvaged:
			checked.Incidents = append(checked.Incidents, e)
		}
	}
	if !found {
		return fault.Errorf("the audit trail has %d entries and none is %s", checked.Head.Seq, quoted).
			WithHint("Its tail was cut off or rewritten, or the head comes from another store")
	}
	return nil
}
