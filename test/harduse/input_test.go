//go:build lab

package harduse

import (
	"math/rand/v2"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestEmptyInput(t *testing.T) {
	everyCommand(t, reads, func(d desk, c command) {
		d.Run(0, ": >nothing")
		for _, line := range []string{c.reading("nothing"), ": | " + c.reading("-")} {
			d.refused(c, line, "no records", "empty", "no URL", "not a HAR")
		}
	})
}

func TestBinaryJunk(t *testing.T) {
	junk := make([]byte, 100<<10)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(junk)
	everyCommand(t, reads, func(d desk, c command) {
		for _, magic := range []string{"", "{", "\x1f\x8b\x08\x00", "PK\x03\x04", "\xff\xfe"} {
			lab.WriteFile(d.Dir, "junk.bin", magic+string(junk))
			d.refused(c, c.reading("./junk.bin"), "junk.bin")
		}
	})
}
