package store

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"pure.example/pure/pkg/record"
)

func noise(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func put(s *Store, data []byte) error {
	spool, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	if _, err := spool.Write(data); err != nil {
		return err
	}
	step := record.Step{Stage: "test", Snapshot: spool.Digest(), Scope: "a"}
	return s.Put(&Entry{Event: "test", Scope: "a"}, Item{Snapshot{Step: step, Kind: KindFile}, spool})
}

// readAll returns every item's bytes, after checking the audit trail.
func readAll(s *Store) (all [][]byte, err error) {
	if _, err := s.Check(""); err != nil {
		return nil, err
	}
	snaps, err := s.List("a", KindFile)
	for _, snap := range snaps {
		r, err := s.Open(snap)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(r)
		if err != nil {
			return nil, err
		}
		all = append(all, data)
	}
	return all, err
}

func filled(t *testing.T, entries int) *Store {
	s := New(t.TempDir())
	for i := range entries {
		if err := put(s, noise(byte(i), 20_000)); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func tamper(t *testing.T, s *Store, fn func(*bolt.Tx) error) {
	db, err := bolt.Open(s.Path(), 0o600, nil)
	if err == nil {
		err = errors.Join(db.Update(fn), db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestItemsOfAnySizeComeBack(t *testing.T) {
	s := New(t.TempDir())
	items := [][]byte{{}, noise(1, 100), noise(2, chunksPerTx*chunkSize+12345)}
	for _, data := range append(items, items[2]) {
		if err := put(s, data); err != nil {
			t.Fatal(err)
		}
	}
	got, err := readAll(s)
	if err != nil || len(got) != len(items) {
		t.Fatalf("%d items, %v", len(got), err)
	}
	for i := range items {
		if !bytes.Equal(got[i], items[i]) {
			t.Errorf("item %d differs", i)
		}
	}
	if info, _ := os.Stat(s.Path()); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestWritersRaceToCreateAndAppend(t *testing.T) {
	s := New(t.TempDir())
	var wg sync.WaitGroup
	for i := range 12 {
		wg.Go(func() {
			if err := put(s, noise(byte(i), 10)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if checked, err := s.Check(""); checked.Head.Seq != 12 || err != nil {
		t.Errorf("%+v, %v", checked.Head, err)
	}
}

func TestDamageIsAnErrorAndIsNeverOverwritten(t *testing.T) {
	whole, err := os.ReadFile(filled(t, 6).Path())
	if err != nil {
		t.Fatal(err)
	}
	page := os.Getpagesize()
	for name, data := range map[string][]byte{
		"empty": {}, "text": []byte("hello"), "random": noise(9, 1<<16), "cut in the header": whole[:5000],
		"a stub": whole[:3*page], "cut further in": whole[:8*page],
		"garbage pages": append(bytes.Clone(whole[:2*page]), noise(9, len(whole)-2*page)...),
	} {
		s := New(t.TempDir())
		s.Wait = 5 * time.Second
		if err := os.WriteFile(s.Path(), data, 0o600); err != nil {
			t.Fatal(err)
		}
		_, readErr := readAll(s)
		for _, err := range []error{readErr, s.Ready(), put(s, []byte("x"))} {
			if !errors.Is(err, ErrDamaged) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if after, _ := os.ReadFile(s.Path()); !bytes.Equal(after, data) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestAChangedByteInAnItemIsFound(t *testing.T) {
	s := filled(t, 1)
	tamper(t, s, func(tx *bolt.Tx) error {
		key, value := tx.Bucket(bucketChunks).Cursor().First()
		value = bytes.Clone(value)
		value[len(value)/2]++
		return tx.Bucket(bucketChunks).Put(key, value)
	})
	if _, err := readAll(s); !errors.Is(err, ErrDamaged) {
		t.Error(err)
	}
}

func TestVerifyFindsEveryChangeToTheTrail(t *testing.T) {
	reseal := func(b *bolt.Bucket, seq uint64) error {
		var e Entry
		decodeChecked(b.Get(uint64Key(seq)), &e)
		e.Operator = "somebody else"
		value, _, _ := encodeChecked(e)
		return b.Put(uint64Key(seq), value)
	}
	for name, change := range map[string]func(*bolt.Bucket) error{
		"changed": func(b *bolt.Bucket) error {
			return b.Put(uint64Key(2), bytes.Replace(b.Get(uint64Key(2)), []byte("test"), []byte("best"), 1))
		},
		"changed and sealed again": func(b *bolt.Bucket) error { return reseal(b, 2) },
		"the newest changed":       func(b *bolt.Bucket) error { return reseal(b, 4) },
		"removed":                  func(b *bolt.Bucket) error { return b.Delete(uint64Key(2)) },
		"the first removed":        func(b *bolt.Bucket) error { return b.Delete(uint64Key(1)) },
		"the newest removed":       func(b *bolt.Bucket) error { return b.Delete(uint64Key(4)) },
		"reordered": func(b *bolt.Bucket) error {
			two, three := bytes.Clone(b.Get(uint64Key(2))), bytes.Clone(b.Get(uint64Key(3)))
			return errors.Join(b.Put(uint64Key(2), three), b.Put(uint64Key(3), two))
		},
	} {
		s := filled(t, 4)
		tamper(t, s, func(tx *bolt.Tx) error { return change(tx.Bucket(bucketAudit)) })
		if _, err := s.Check(""); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAQuotedHeadRevealsAnOlderCopy(t *testing.T) {
	s := filled(t, 2)
	older, _ := os.ReadFile(s.Path())
	e := &Entry{Event: "later"}
	if err := errors.Join(s.Append(e), s.Append(&Entry{})); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Check(e.Hash); err != nil {
		t.Error(err)
	}
	if err := os.WriteFile(s.Path(), older, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Check(e.Hash); err == nil {
		t.Error("the cut tail went unseen")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	s := filled(t, 1)
	tamper(t, s, func(tx *bolt.Tx) error { return tx.Bucket(bucketMeta).Put(keyFormat, []byte("99")) })
	if err := put(s, nil); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Error(err)
	}
}
