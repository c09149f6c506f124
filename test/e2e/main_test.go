//go:build lab

// Package e2e runs the real binary against real servers, in a sealed namespace.
package e2e

import (
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// records reads a file of records in the shell's folder.
func records(t *testing.T, sh *lab.Shell, name string) []*record.Record {
	t.Helper()
	all, err := lab.Collect(record.Stored(strings.NewReader(sh.Run(0, "cat "+name).Stdout)))
	if err != nil {
		t.Fatal(err)
	}
	return all
}
