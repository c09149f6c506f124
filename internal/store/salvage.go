package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	bolt "go.etcd.io/bbolt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// Loss is something that a salvage could not copy.
type Loss struct {
	Kind   string `json:"kind"` // an item's kind, "audit" or "threats"
	ID     string `json:"id,omitzero"`
	Scope  string `json:"scope,omitzero"`
	Detail string `json:"detail"`
}

// Salvaged says what a salvage has copied, and what not.
type Salvaged struct {
	Entries, Items int
	Losses         []Loss
}

// salvage is one copying of what is sound into a new store.
type salvage struct {
	*recovered
	Salvaged
	to *Store
}

// Salvage copies all that is sound, of every scope, into a new store in dir, and adds e to that store's
// audit trail. It only reads the old file.
func (s *Store) Salvage(dir string, e *Entry) (Salvaged, error) {
	target := New(dir)
	if _, err := os.Lstat(target.Path()); err == nil {
		return Salvaged{}, fault.Usagef("%s holds a store already", dir).WithHint("Name a new folder")
	}
	file, err := os.Open(s.Path())
	if err != nil {
		return Salvaged{}, s.withHint(err)
	}
	defer file.Close()
	err = errors.Join(platform.LockForReading(file), platform.MakePrivateDir(dir))
	info, statErr := file.Stat()
	if err := errors.Join(err, statErr); err != nil {
		return Salvaged{}, err
	}
	// The store is built beside its place, so that a salvage which fails leaves no half of one.
	building, err := os.MkdirTemp(dir, ".salvage")
	if err != nil {
		return Salvaged{}, err
	}
	defer os.RemoveAll(building)
	v := &salvage{recovered: recoverAll(pageFile{file, info.Size(), int64(os.Getpagesize())}), to: New(building)}
	if err := v.copyAll(e, s.readStamp().Head); err != nil {
		return Salvaged{}, err
	}
	return v.Salvaged, errors.Join(platform.Rename(v.to.stampPath(), target.stampPath()),
		platform.Rename(v.to.Path(), target.Path()))
}

func (v *salvage) copyAll(e *Entry, known Head) (err error) {
	v.dropPruned()
	last := known.Seq
	for seq := range v.entries {
		last = max(last, seq)
	}
	for _, snap := range slices.SortedFunc(maps.Values(v.items), bySeq) {
		last = max(last, snap.Seq)
		if err := v.copyItem(snap); err != nil {
			return err
		}
	}
	for scope, threats := range v.threats {
		if err := v.to.AddThreats(scope, threats, 0); err != nil {
			return err
		}
	}
	if v.threatsLost {
		v.Losses = append(v.Losses, Loss{
			Kind: "threats",
			Detail: "a list is damaged; it is rebuilt from older copies and from the snapshots, " +
				"so one of a pruned snapshot may be missing",
		})
	}
	return v.to.update(func(tx *bolt.Tx) error {
		e.Seq, e.Prev, err = v.copyAudit(tx, last)
		if err != nil {
			return err
		}
		e.Counts = map[string]int64{"entries": int64(v.Entries), "items": int64(v.Items), "lost": int64(len(v.Losses))}
		e.Detail, err = json.Marshal(map[string][]Loss{"lost": v.Losses})
		if err != nil {
			return err
		}
		return putEntry(tx, e)
	})
}

// dropPruned forgets the items that the audit trail shows as pruned, and notes as lost those that it shows
// as stored and that have no description.
func (v *salvage) dropPruned() {
	stored := map[string]Entry{}
	for _, seq := range slices.Sorted(maps.Keys(v.entries)) {
		e := v.entries[seq].Entry
		if _, ok := e.Counts["kept"]; ok && e.Output != "" {
			stored[e.Scope+"\x00"+e.Output] = e
		}
		var detail struct {
			Removed []string `json:"removed"`
		}
		_ = json.Unmarshal(e.Detail, &detail) // only the entry of a pruning has this
		for _, id := range detail.Removed {
			key := e.Scope + "\x00" + id
			delete(stored, key)
			if v.items[key].Seq < seq {
				delete(v.items, key)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if e := stored[key]; v.items[key].Seq == 0 {
			v.Losses = append(v.Losses, Loss{string(KindRecords), e.Output, e.Scope,
				fmt.Sprintf("%s of %s: its description is damaged", e.Event, record.Date(e.At))})
		}
	}
}

// copyItem copies an item whose content matches its hash.
func (v *salvage) copyItem(snap Snapshot) error {
	var parts []io.Reader
	for i := range snap.Blob.Chunks {
		at := v.chunks[string(chunkKey(snap.Blob.ID, i))]
		// The description has a checksum, so its sizes are surer than the page's.
		parts = append(parts, io.NewSectionReader(v.r, at.offset, min(chunkSize, snap.Blob.Packed-int64(i)*chunkSize)))
	}
	content, err := record.Unpack(io.MultiReader(parts...))
	if err != nil {
		return err
	}
	spool, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	_, err = io.Copy(spool, content)
	if _, ours := errors.AsType[*fault.Error](err); ours { // the temporary file failed, and not the item
		return err
	}
	if spool.Digest() != snap.Blob.Digest {
		v.Losses = append(v.Losses, Loss{string(snap.Kind), snap.Snapshot, snap.Scope,
			fmt.Sprintf("%s of %s: its content is damaged", snap.Stage, record.Date(snap.At))})
		return nil
	}
	snap.Indexed = false // its threats are read again, in case their list was lost unnoticed
	u, err := v.to.startUpload(Item{snap, spool})
	if err != nil {
		return err
	}
	v.Items++
	return v.to.update(func(tx *bolt.Tx) error { return putSnapshot(tx, snap, u) }, snap.span())
}

// copyAudit copies the entries as they are, so that receipts still match. One that is lost gets a
// stand-in, which carries the hash that the next entry names. It returns the next Seq and Prev.
func (v *salvage) copyAudit(tx *bolt.Tx, last uint64) (next uint64, prev string, err error) {
	for seq := uint64(1); seq <= last; seq++ {
		e, following := v.entries[seq], v.entries[seq+1]
		hash := cmp.Or(e.StandsFor, e.Hash)
		if e.value != nil && e.Prev == prev && (following.value == nil || following.Prev == hash) {
			err = tx.Bucket(bucketAudit).Put(uint64Key(seq), e.value)
			v.Entries++
		} else {
			standIn := &Entry{Seq: seq, Event: EventLost, Prev: prev, StandsFor: following.Prev}
			err = putEntry(tx, standIn)
			hash = cmp.Or(standIn.StandsFor, standIn.Hash)
			v.Losses = append(v.Losses, Loss{Kind: "audit", ID: fmt.Sprint(seq), Detail: "the entry is damaged or missing"})
		}
		if err != nil {
			return 0, "", err
		}
		prev = hash
	}
	return last + 1, prev, nil
}
