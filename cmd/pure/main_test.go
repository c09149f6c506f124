package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"pure.example/pure/pkg/sources/lists"
)

// today is the date of every script, unless it sets NOW. The embedded list is 9 days old then.
const today = "2026-10-20T12:00:00Z"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pure": func() {
		now, err := time.Parse(time.RFC3339, os.Getenv("NOW"))
		if err != nil {
			panic(err)
		}
		lists.EmbeddedVersion = "4672X 2026-10-11" // a refresh of the list must not move the scripts' dates
		os.Exit(execute(func() time.Time { return now }))
	}})
}

// scriptCommands holds what scripts can call beyond testscript's own. A test file may add to it in init.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"exits": cmdExits,
	"lab":   cmdLab,
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("..", "..", "testdata", "script"),
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("NOW", today)
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			env.Defer(func() { validateStored(env.T(), filepath.Join(env.WorkDir, "state", "pure")) })
			return nil
		},
	})
}
