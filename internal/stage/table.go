// Package stage sets up the work of each command from the config.
package stage

import (
	"context"

	"pure.example/pure/internal/env"
)

// All holds the stages that visit URLs. Each becomes a command with the flags for the network and for output.
var All = []Stage{baseline, firewallCheck, costStage}

// Stage is a command that reads records, visits their URLs and writes the records again.
type Stage struct {
	Name                 string // also its section of the config, which has a concurrency and a timeout
	Short, Help, Example string
	Path                 string // the config's section for its network path: egress or dut
	Flags                []Flag
	Run                  func(context.Context, *env.Env, Args) error
}

// Flag is a flag of a stage. A `WORD` in its usage names its value.
type Flag struct {
	Name  string
	Key   string // the config key that it sets; without one, its text is in Args.Flags
	Usage string
}

// Args is what the command line gave a stage, besides settings.
type Args struct {
	Files []string
	Flags map[string]string
}

// The flags that several commands have.
var (
	browserFlag = Flag{"browser", "browser.path", "use the Chromium at `PATH` (default the first on PATH)"}

	BypassFlag = Flag{"bypass-proxy", "bypass.proxy", "also measure through the proxy at `URL`, which does not decrypt"}

	CoverageFlag = Flag{"min-coverage", "min_coverage", "call the result unproven if it covers less than this `SHARE`"}
)
