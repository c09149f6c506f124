package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"pure.example/pure/pkg/record"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sound(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func putRun(s *Store, n, size int) error {
	spool := must(record.NewSpool())
	defer spool.Close()
	must(spool.Write(noise(byte(n), size)))
	step := record.Step{Stage: "test", Snapshot: spool.Digest(), Scope: "a", At: time.Unix(int64(n), 0)}
	e := &Entry{Event: "test", Scope: "a", Output: step.Snapshot, Counts: map[string]int64{"kept": 1}}
	return s.Put(e, Item{Snapshot{Step: step, Kind: KindRecords}, spool})
}

// history returns a store with branch pages, free pages, threats, and items of one and of two chunks.
func history(t *testing.T) *Store {
	s := New(t.TempDir())
	for n := range 24 {
		sound(t, putRun(s, n, 200*n+n/23*chunkSize), s.AddThreats("a", Threats{uint64(n): 1}, 0))
	}
	must(s.Prune(&Entry{Scope: "a"}, Retention{Since: time.Unix(4, 0)}))
	sound(t, putRun(s, 24, 100))
	return s
}

// contents returns all that reads back from a store, by name.
func contents(s *Store) map[string]string {
	all := map[string]string{}
	for e, err := range s.Entries() {
		if err == nil && e.Event != EventLost {
			all[fmt.Sprint("audit ", e.Seq)] = e.Hash
		}
	}
	threats, _, _ := s.Threats("a")
	for hash, marks := range threats {
		all[fmt.Sprint("threats ", hash)] = fmt.Sprint(marks)
	}
	snaps, _ := s.List("a", KindRecords)
	for _, snap := range snaps {
		if r, err := s.Open(snap); err == nil {
			all["records "+snap.Snapshot] = string(must(io.ReadAll(r)))
		}
	}
	return all
}

// missing returns the names that now lacks, or has with other content.
func missing(was, now map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(was)), func(name string) bool {
		content, ok := now[name]
		return ok && content == was[name]
	})
}

// flips gives copies of a store with one bit flipped: most near the start of a page that is in use, and
// many on the meta pages and the free list. If silent, the file's date and stamp show nothing, as with
// a disk that decays.
func flips(t *testing.T, base *Store, seed uint64, count int, silent bool, each func(s *Store, where string)) {
	whole, size := must(os.ReadFile(base.Path())), int64(os.Getpagesize())
	f := pageFile{bytes.NewReader(whole), int64(len(whole)), size}
	m := must(f.newestMeta())
	check := treeCheck{f, m.end, nil, map[uint64]bool{}}
	sound(t, check.checkPage(m.root, nil, nil, nil))
	starts := slices.DeleteFunc(slices.Sorted(maps.Keys(check.used)), func(id uint64) bool {
		p, _ := f.pageAt(f.offsetOf(id))
		return p.id != id
	})
	pages := slices.Concat(starts, slices.Repeat([]uint64{0, 1, m.freeList, m.freeList, m.root, m.root}, 2))
	random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
	for range count {
		at := f.offsetOf(pages[random.IntN(len(pages))]) + random.Int64N([]int64{16, 96, 96, size}[random.IntN(4)])
		bit := byte(1) << random.IntN(8)
		s := New(dir)
		sound(t, os.WriteFile(s.Path(), whole[:int64(m.end)*size], 0o600))
		file := must(os.OpenFile(s.Path(), os.O_RDWR, 0))
		s.writeStamp(stamp{must(fingerprint(file, size)), base.readStamp().Head})
		written := must(file.Stat()).ModTime()
		if !silent {
			written = written.Add(time.Second)
		}
		must(file.WriteAt([]byte{whole[at] ^ bit}, at))
		sound(t, file.Close(), os.Chtimes(s.Path(), written, written))
		each(s, fmt.Sprintf("bit %#x of byte %d of page %d", bit, at%size, at/size))
	}
}

func TestAFlippedBitIsHarmlessOrReportedAndNeverWrittenOver(t *testing.T) {
	t.Parallel()
	base, reported, harmless := history(t), 0, 0
	was := contents(base)
	flips(t, base, 1, 400, false, func(s *Store, where string) {
		before := must(os.ReadFile(s.Path()))
		writeErr := errors.Join(putRun(s, 30, 20_000), putRun(s, 31, 100))
		_, err := New(s.Dir).Check("")
		if err == nil && writeErr == nil {
			harmless++
			if lost := missing(was, contents(s)); len(lost) > 0 {
				t.Errorf("%s: intact, without %v", where, lost)
			}
			return
		}
		reported++
		if err == nil || writeErr == nil || !bytes.Equal(must(os.ReadFile(s.Path())), before) {
			t.Errorf("%s: the check gave %v, and the write %v, or the file was changed", where, err, writeErr)
		}
	})
	t.Logf("%d reported, %d harmless", reported, harmless)
	if reported < 200 || harmless < 20 {
		t.Errorf("%d reported and %d harmless: the flips miss their aim", reported, harmless)
	}
}

func TestNoWriteSpreadsDamageThatNothingHasNoticed(t *testing.T) {
	t.Parallel()
	base := history(t)
	whole := contents(base)
	flips(t, base, 2, 200, true, func(s *Store, where string) {
		st := s.readStamp()
		was := contents(s)
		s.writeStamp(st) // as if nothing had been read
		_, _ = putRun(s, 30, 20_000), putRun(s, 31, 100)
		if lost := missing(was, contents(s)); len(lost) > 0 {
			t.Errorf("%s: the writes destroyed %v", where, lost)
		}
		_, err := New(s.Dir).Check("")
		if intact := len(missing(whole, was)) == 0; err == nil && !intact || err != nil && putRun(s, 32, 1) == nil {
			t.Errorf("%s: the check gave %v, and that was wrong or stopped no write", where, err)
		}
	})
}

func TestSalvageCopiesOrListsEverything(t *testing.T) {
	t.Parallel()
	base, lossy := history(t), 0
	was := contents(base)
	flips(t, base, 3, 60, false, func(s *Store, where string) {
		before, dir := must(os.ReadFile(s.Path())), filepath.Join(t.TempDir(), "new")
		got, err := s.Salvage(dir, &Entry{Event: EventSalvaged})
		saved := New(dir)
		_, checkErr := saved.Check("")
		sound(t, err, checkErr, saved.Append(&Entry{}))
		now := contents(saved)
		for _, name := range missing(was, now) {
			if !slices.ContainsFunc(got.Losses, func(l Loss) bool {
				return name == l.Kind+" "+l.ID || l.Kind == "threats" && name[0] == 't'
			}) {
				t.Errorf("%s: %s is neither copied nor among %v", where, name, got.Losses)
			}
		}
		if len(now) > len(was)+2 || !bytes.Equal(must(os.ReadFile(s.Path())), before) {
			t.Errorf("%s: what was pruned is back, or the old file was changed", where)
		}
		lossy += min(len(got.Losses), 1)
	})
	if lossy == 0 || lossy > 45 {
		t.Errorf("%d salvages lost something", lossy)
	}
}

func TestSalvageGetsTheLastRunFromBehindADamagedMetaPage(t *testing.T) {
	s := history(t)
	was, whole := contents(s), must(os.ReadFile(s.Path()))
	whole[headerSize+metaSize-1] ^= 1
	whole[os.Getpagesize()+headerSize+metaSize-1] ^= 1
	sound(t, os.WriteFile(s.Path(), whole, 0o600))
	dir := t.TempDir()
	got := must(s.Salvage(dir, &Entry{}))
	if lost := missing(was, contents(New(dir))); len(lost)+len(got.Losses) > 0 {
		t.Errorf("lost %v, and listed %v", lost, got.Losses)
	}
}

func TestARollBackIsReportedAndThenRecorded(t *testing.T) {
	s := filled(t, 2)
	older := must(os.ReadFile(s.Path()))
	sound(t, s.Append(&Entry{}), os.WriteFile(s.Path(), older, 0o600))
	if _, err := s.Check(""); err == nil {
		t.Error("the older copy passed")
	}
	sound(t, s.Append(&Entry{}))
	if got := must(s.Check("")).Incidents; len(got) != 1 || got[0].Event != EventRolledBack {
		t.Errorf("the trail records %+v", got)
	}
}

// Our own check must pass whatever bbolt writes, and bbolt's must agree.
func TestNoSoundStoreIsCalledDamaged(t *testing.T) {
	t.Parallel()
	s, random := New(t.TempDir()), rand.New(rand.NewPCG(4, 0))
	for n := range 200 {
		sound(t, putRun(s, random.IntN(250), random.IntN(1<<random.IntN(19))))
		if n%10 == 9 {
			must(s.Prune(&Entry{Scope: "a"}, Retention{Since: time.Unix(int64(random.IntN(n+60)), 0)}))
			must(s.Check(""))
		}
	}
	sound(t, s.view(func(tx *bolt.Tx) error { return <-tx.Check() }))
}
