package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"pure.example/pure/pkg/piepa"
)

// format1 holds what the first release stored.
var format1 = filepath.Join("..", "..", "testdata", "format1")

func init() { scriptCommands["format1"] = cmdFormat1 }

// format1 DIR copies the first release's files into a new folder.
func cmdFormat1(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[0]), os.DirFS(format1)))
}

func TestFormat1JournalIsReadWhole(t *testing.T) {
	file := filepath.Join(format1, "journal.json")
	stored, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	journal, err := piepa.ReadJournal(file)
	if err != nil {
		t.Fatal(err)
	}
	if journal.Phase != piepa.PhaseIsolated || len(journal.Pods) != 1 || len(journal.Routes) != 8 {
		t.Errorf("%+v", journal)
	}
	again, err := json.Marshal(journal)
	if err != nil || !bytes.Equal(again, bytes.TrimSpace(stored)) {
		t.Errorf("written again, it differs (%v):\n%s", err, again)
	}
}
