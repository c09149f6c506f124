package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"time"

	bolt "go.etcd.io/bbolt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

const (
	// chunkSize is small, since bbolt rewrites up to four neighbours of each new value.
	chunkSize = 128 << 10
	// chunksPerTx bounds both memory and how long other stages wait for the lock.
	chunksPerTx = 16

	chunkKeySize = 16
	// An item up to this size is read once, into memory.
	maxHeldItem = 1 << 20
)

// Blob says where an item's bytes are: one zstd stream, cut into chunks.
type Blob struct {
	ID     uint64 `json:"id"`
	Chunks uint64 `json:"chunks"`
	Packed int64  `json:"packed"`
	Digest string `json:"digest"` // of the bytes before compression
}

func chunkKey(id, index uint64) []byte { return binary.BigEndian.AppendUint64(uint64Key(id), index) }

// upload is a blob that is being written. Until it is finished it is listed as pending, so that pruning
// can clear what a killed process left.
type upload struct {
	blob   Blob
	packed *io.SectionReader
}

// startUpload writes all but the last chunks of an item, which Put writes with its description. It writes
// nothing of one that is stored already.
func (s *Store) startUpload(item Item) (*upload, error) {
	packed, err := item.Content.Packed()
	if err != nil {
		return nil, err
	}
	u := &upload{Blob{Packed: packed.Size(), Digest: item.Content.Digest()}, packed}
	for stored := false; !stored && err == nil && u.left() > chunksPerTx*chunkSize; {
		err = s.update(func(tx *bolt.Tx) error {
			_, stored = sameBlob(tx, item.Snapshot, u.blob.Digest)
			if stored {
				return nil
			}
			return u.write(tx)
		}, item.span())
	}
	return u, err
}

func (u *upload) left() int64 { return u.blob.Packed - int64(u.blob.Chunks)*chunkSize }

func (u *upload) write(tx *bolt.Tx) (err error) {
	chunks, pending := tx.Bucket(bucketChunks), tx.Bucket(bucketPending)
	if u.blob.ID == 0 {
		u.blob.ID, err = chunks.NextSequence()
		if err != nil {
			return err
		}
	} else if pending.Get(uint64Key(u.blob.ID)) == nil {
		return fault.Errorf("a snapshot was pruned while it was being written").WithHint("Run the command again")
	}
	for i := 0; i < chunksPerTx && u.left() > 0; i++ {
		chunk := make([]byte, min(chunkSize, u.left()))
		if _, err := io.ReadFull(u.packed, chunk); err != nil {
			return err
		}
		if err := chunks.Put(chunkKey(u.blob.ID, u.blob.Chunks), chunk); err != nil {
			return err
		}
		u.blob.Chunks++
	}
	return pending.Put(uint64Key(u.blob.ID), uint64Key(uint64(time.Now().Unix())))
}

func (u *upload) finish(tx *bolt.Tx) (Blob, error) {
	// Much is left only where the stored copy has just been pruned.
	for more := true; more; more = u.left() > 0 {
		if err := u.write(tx); err != nil {
			return Blob{}, err
		}
	}
	return u.blob, tx.Bucket(bucketPending).Delete(uint64Key(u.blob.ID))
}

func deleteBlob(tx *bolt.Tx, id uint64) error {
	c := tx.Bucket(bucketChunks).Cursor()
	for key, _ := c.Seek(uint64Key(id)); bytes.HasPrefix(key, uint64Key(id)); key, _ = c.Seek(uint64Key(id)) {
		if err := c.Delete(); err != nil {
			return err
		}
	}
	return tx.Bucket(bucketPending).Delete(uint64Key(id))
}

// Verify reads an item to its end and checks it against its hash.
func (s *Store) Verify(snap Snapshot) error { return s.copyVerified(io.Discard, snap) }

// copyVerified writes an item to w, and then checks it.
func (s *Store) copyVerified(w io.Writer, snap Snapshot) error {
	chunks := &chunkReader{store: s, snap: snap}
	hash := sha256.New()
	err := record.UnpackTo(io.MultiWriter(hash, w), chunks, snap.Size > maxHeldItem)
	if chunks.err != nil {
		return chunks.err
	}
	if err != nil || record.Digest(hash) != snap.Blob.Digest {
		return s.failed(damage("%s does not match its hash", snap.Snapshot))
	}
	return nil
}

// Open returns an item's bytes, having first checked all of them, so that no part of a damaged
// item is ever used. The store is not held between reads.
func (s *Store) Open(snap Snapshot) (io.Reader, error) {
	if snap.Size > 0 && snap.Size <= maxHeldItem {
		var content bytes.Buffer
		return &content, s.copyVerified(&content, snap)
	}
	if err := s.Verify(snap); err != nil {
		return nil, err
	}
	return record.Unpack(&chunkReader{store: s, snap: snap})
}

var errPruned = errors.New("pruned while it was being read")

type chunkReader struct {
	store *Store
	snap  Snapshot
	next  uint64
	buf   bytes.Buffer
	err   error
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if r.buf.Len() == 0 && r.next < r.snap.Blob.Chunks {
		id := r.snap.Blob.ID
		r.err = r.store.view(r.fill, r.snap.span(),
			span{bucketChunks, chunkKey(id, r.next), chunkKey(id, r.next+chunksPerTx)})
		if r.err != nil {
			return 0, r.err
		}
	}
	return r.buf.Read(p)
}

func (r *chunkReader) fill(tx *bolt.Tx) error {
	if tx.Bucket(r.snap.Kind.bucket()).Get(r.snap.key()) == nil {
		return fault.Errorf("%s was %w", r.snap.Snapshot, errPruned).WithHint("Run the command again")
	}
	for end := min(r.next+chunksPerTx, r.snap.Blob.Chunks); r.next < end; r.next++ {
		chunk := tx.Bucket(bucketChunks).Get(chunkKey(r.snap.Blob.ID, r.next))
		if len(chunk) == 0 || len(chunk) > chunkSize {
			return damage("a part of %s is missing", r.snap.Snapshot)
		}
		r.buf.Write(chunk)
	}
	return nil
}
