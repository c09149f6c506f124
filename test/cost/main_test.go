//go:build lab

// Package cost shows that pure cost finds a known delay, in a sealed namespace. Its limits are wide enough
// for a busy machine; test/bench has the exact ones.
package cost

import (
	"os"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}
