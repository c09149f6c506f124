package capture

import (
	"bytes"
	"encoding/binary"
)

func be16(b []byte) uint16 { return binary.BigEndian.Uint16(b) }
func be32(b []byte) uint32 { return binary.BigEndian.Uint32(b) }

// after returns what follows the first n bytes of b, which may be nothing.
func after(b []byte, n int) []byte { return b[min(n, len(b)):] }

// padded rounds a size up to a multiple of four.
func padded(n int) int { return (n + 3) &^ 3 }

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

// equalFold compares without regard to letter case.
func equalFold(b []byte, word string) bool {
	return len(b) == len(word) && bytes.EqualFold(b, []byte(word))
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}
