package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fault"
)

// Flags for input that is not what the stage before it wrote.
const (
	FlagFiltered = "filtered"
	FlagEdited   = "edited"
)

// FlagInterrupted marks a snapshot that holds only what was finished before a signal came.
const FlagInterrupted = "interrupted"

// Digest returns the name of the bytes that h has taken in.
func Digest(h hash.Hash) string { return DigestOf([sha256.Size]byte(h.Sum(nil))) }

// DigestOf returns the name of the bytes that have this SHA-256.
func DigestOf(sum [sha256.Size]byte) string { return "sha256:" + hex.EncodeToString(sum[:]) }

// asEncoded spells a line's strings as Encode does. On Windows a stage writes \u escapes, which are no edit.
func asEncoded(line []byte) []byte {
	if !bytes.Contains(line, []byte(`\u`)) {
		return line
	}
	encoded, err := jsontext.AppendFormat(nil, line)
	if err != nil {
		return line // decoding it gives the better message
	}
	return encoded
}

// digestCheck hashes records as their last stage did, to tell whether they were changed on the way.
type digestCheck struct {
	trails    map[Trail]*hashedTrail
	snapshots map[string]*snapshotHash
}

type snapshotHash struct {
	step Step
	seen int64
	hash hash.Hash
}

type hashedTrail struct {
	compact      Trail
	tail         []byte        // how a line with this trail ends
	before       []byte        // how it ended before the last step was added
	snapshotHash *snapshotHash // nil for an empty trail
}

// add takes in a record's line, and makes equal trails share their text.
func (s *digestCheck) add(r *Record, line []byte) error {
	if r.Trail == "" {
		return nil
	}
	t, ok := s.trails[r.Trail]
	if !ok {
		var err error
		t, err = s.open(r.Trail)
		if err != nil {
			return fault.Errorf("not a record: /trail has the wrong type or form").
				WithHint("Leave the trail as the stage before wrote it")
		}
	}
	r.Trail = t.compact
	if t.snapshotHash != nil {
		t.snapshotHash.seen++
		t.snapshotHash.hash.Write(bytes.TrimSuffix(line, t.tail))
		t.snapshotHash.hash.Write(t.before)
	}
	return nil
}

func (s *digestCheck) open(trail Trail) (*hashedTrail, error) {
	steps, err := trail.Steps()
	if err != nil {
		return nil, err
	}
	text := jsontext.Value(trail)
	var entries []jsontext.Value
	if err := errors.Join(text.Compact(), json.Unmarshal(text, &entries)); err != nil {
		return nil, err
	}
	if s.trails == nil {
		s.trails, s.snapshots = map[Trail]*hashedTrail{}, map[string]*snapshotHash{}
	}
	t := &hashedTrail{compact: Trail(text)}
	s.trails[trail] = t
	if len(steps) == 0 {
		return t, nil
	}
	last := steps[len(steps)-1]
	if s.snapshots[last.Snapshot] == nil {
		s.snapshots[last.Snapshot] = &snapshotHash{step: last, hash: sha256.New()}
	}
	t.snapshotHash = s.snapshots[last.Snapshot]
	t.tail = []byte(string(text) + "}")
	earlier := strings.TrimSuffix(string(text), string(entries[len(entries)-1])+"]")
	t.before = []byte(strings.TrimSuffix(earlier, ",") + lineEnd)
	return t, nil
}

// Flags says, once all is read, whether records were left out of what their last stage wrote,
// or changed. Where some are missing, a change to the rest cannot be seen.
func (rd *Reader) Flags() []string {
	var flags []string
	for _, s := range rd.digestCheck.snapshots {
		if s.seen < s.step.Of {
			flags = append(flags, FlagFiltered)
		} else if Digest(s.hash) != s.step.Snapshot {
			flags = append(flags, FlagEdited)
		}
	}
	return flags
}
