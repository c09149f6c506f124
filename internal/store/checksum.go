package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/record"
)

// encodeChecked returns the SHA-256 of v's JSON and then that JSON, because bbolt does not notice a changed
// byte in a value.
func encodeChecked(v any) (value []byte, digest string, err error) {
	text, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	sum := sha256.Sum256(text)
	return append(sum[:], text...), record.DigestOf(sum), err
}

// decodeChecked decodes what encodeChecked returned, and reports whether the checksum matches.
func decodeChecked(value []byte, v any) (digest string, ok bool) {
	if len(value) < sha256.Size {
		return "", false
	}
	text := value[sha256.Size:]
	sum := sha256.Sum256(text)
	return record.DigestOf(sum), bytes.HasPrefix(value, sum[:]) && json.Unmarshal(text, v) == nil
}

// uint64Key returns a key that sorts as n does.
func uint64Key(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
