package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pure.example/pure/pkg/fault"
)

// exitCodes says what each code means, and which commands can give it, unless all can.
var exitCodes = []struct {
	code     int
	meaning  string
	commands []string
}{
	{fault.ExitDone, "done", nil},
	{fault.ExitFailed, "failed", nil},
	{fault.ExitUsage, "wrong usage or config", nil},
	{fault.ExitRefused, "a gate refused, and nothing on the bench was changed", nil},
	{
		fault.ExitUnrestored,
		"the bench is not fully restored: run pure piepa restore",
		[]string{"pure", "piepa", "apply", "restore", "status", "run"},
	},
	{
		fault.ExitUnexpected,
		"the firewall or the bench did not behave as expected",
		[]string{
			"pure", "check", "ca", "pvp", "cost", "grade", "capacity", "probe-decrypt", "piepa", "status", "run", "diff",
			"report", "exclusions",
		},
	},
}

func exitHelp(cmd *cobra.Command) string {
	var text strings.Builder
	text.WriteString("Exit codes:\n")
	for _, e := range exitCodes {
		if e.commands == nil || slices.Contains(e.commands, cmd.Name()) {
			fmt.Fprintf(&text, "  %d  %s\n", e.code, e.meaning)
		}
	}
	return text.String()
}

// addExitHelp ends every command's help with its exit codes.
func addExitHelp(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		help(cmd, args)
		_, _ = fmt.Fprint(cmd.OutOrStdout(), "\n", exitHelp(cmd))
	})
}
