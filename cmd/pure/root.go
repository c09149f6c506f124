package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

// commands holds the constructors of the commands that follow the stages in the help.
var commands = []func(*env.Env) *cobra.Command{
	newGrade,
	newCapacity,
	newOrigin,
	newProbeDecrypt,
	newPlan,
	newPiepa,
	newRun,
	newRunGuard,
	newDiff,
	newReport,
	newHistory,
	newExclusions,
	newCatalog,
	newSnapshot,
	newAudit,
	newInit,
	newDoctor,
	newVersion,
}

func newRoot(e *env.Env) *cobra.Command {
	var file string
	root := &cobra.Command{
		Use:   "pure",
		Short: "How does my firewall behave on the sites my users really visit?",
		Long: `How does my firewall behave on the sites my users really visit?

PVI is the check on the open internet, PVP the check through the firewall, and PIE-PA the isolation
of the test bench. The config calls the firewall dut, the device under test.`,
		Example: `  pure check https://app.example.com/ --proxy http://fw:8080
  pure discover fw.log.gz | pure pvi --save candidates.ndjson
  pure pvp candidates.ndjson | pure plan --out run`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Name() == cobra.ShellCompRequestCmd || cmd.HasParent() && cmd.Parent().Name() == "completion" {
				return nil
			}
			return configure(e, cmd, file)
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&file, "config", "",
		"read settings from `FILE` (default ./pure.yaml, else pure/pure.yaml in $XDG_CONFIG_HOME)")
	setting(flags, "state", "state", "keep the store in `DIR` (default $XDG_STATE_HOME/pure)")
	setting(flags, "scope", "scope", "the `NAME` of the customer or site that the data belongs to")
	setting(flags, "operator", "operator", "the `NAME` for the audit trail (default the login name)")
	setting(flags, "test-id", "test_id", "the test's `ID`, for the audit trail")
	setting(flags, "label", "labels", "add `K=V` to the audit trail and the plan; may be repeated")
	setting(flags, "mode", "mode", "`production|lab`: lab needs no evidence and no isolation")
	setting(flags, "quiet", "quiet", "print no progress and no summary")
	setting(flags, "verbose", "verbose", "show each lookup, connection, hop and decision on standard error")

	cobra.EnableCommandSorting = false
	root.AddCommand(newCheck(e), newCA(e), newDiscover(e), newSanitizeHAR(e))
	for _, s := range stage.All {
		root.AddCommand(newStage(e, s))
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand(e))
	}
	completeChoices(root)
	addExitHelp(root)
	return root
}

// group returns a command that only holds others.
func group(use, short string, children ...*cobra.Command) *cobra.Command {
	// Without RunE, cobra would answer a misspelt child with help and exit 0.
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}
