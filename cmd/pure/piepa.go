package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/bench"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/piepa"
)

func newPiepa(e *env.Env) *cobra.Command {
	cmd := group("piepa", "Isolate the test bench (PIE-PA), and restore it", newApply(e), newRestore(e), newStatus(e))
	cmd.Long = `PIE-PA is bench isolation. A test bench serves look-alike sites, the personas, on public addresses.
While they are up, a test of real URLs could reach them. These commands stop the personas' pods,
withdraw their routes, and put both back.`
	cmd.Example = "  pure piepa apply run && { k6 run run/k6.js; pure piepa restore; }"
	return cmd
}

// isolateFlags adds the flags of a command that isolates the bench.
func isolateFlags(cmd *cobra.Command, o *bench.Options) {
	flags := cmd.Flags()
	flags.Var((*durationValue)(&o.For), "for", "keep the plan armed for this long (default its duration and 10m)")
	setting(flags, "acknowledge-stale", "plan.acknowledge_stale",
		"accept evidence that is 90 days old or more, or has no date")
	waitFlag(cmd)
}

func waitFlag(cmd *cobra.Command) {
	setting(cmd.Flags(), "wait", "piepa.wait", "give pods and routes `DURATION` to go, or to come back")
}

func newApply(e *env.Env) *cobra.Command {
	var o bench.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "apply [PLAN|FILE…]",
		Short: "Isolate the bench, arm the plan, and pass the records on",
		Long: `Check the gates, the permissions and DNS. Then scale the personas (the bench's look-alike sites)
to zero, withdraw their routes, check DNS again, and arm the plan, which lets its scripts start.
Any failure or signal puts everything back.

The bench stays isolated until you run pure piepa restore.`,
		Example: `  pure piepa apply run >/dev/null && { k6 run run/k6.js; pure piepa restore; }
  pure pvp candidates.ndjson | pure piepa apply | pure plan --out run
  pure piepa apply run --dry-run`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if dryRun {
				return bench.DryRun(cmd.Context(), e, files)
			}
			return bench.Apply(cmd.Context(), e, files, o)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "make every check, and list the changes in place of the records")
	isolateFlags(cmd, &o)
	outputFlags(cmd, e)
	return cmd
}

const journalUsage = "read the journal from `FILE` (default the state directory's, else the cluster's copy)"

func newRestore(e *env.Env) *cobra.Command {
	var r piepa.Request
	cmd := &cobra.Command{
		Use:   "restore [ID]",
		Short: "Disarm the plan, and put the bench back",
		Long: `Disarm the plan, bring the pods back to Ready, and announce the routes again. It is safe to repeat,
no signal stops it, and it exits 4 until all is back. What somebody else has changed is left alone.

The isolation's ID is needed only to stop a live pure run, or where the plan cannot be disarmed.`,
		Example: `  pure piepa restore
  pure piepa restore --abandon deployment/personas/shop`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.ID = append(args, "")[0]
			return bench.Restore(cmd.Context(), e, r)
		},
	}
	cmd.Flags().StringVar(&r.File, "journal", "", journalUsage)
	cmd.Flags().StringArrayVar(&r.Abandon, "abandon", nil,
		"give up on `ITEM`, or on all items below it; audited, and may be repeated")
	waitFlag(cmd)
	return cmd
}

func newStatus(e *env.Env) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Compare the journal with the live bench",
		Long: `List every item of the isolation.
Exit 5 if it no longer holds (decayed) or cannot be proven, and 4 if a restore is unfinished.`,
		Example: `  pure piepa status | jq 'select(.state == "live")'`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return bench.Status(cmd.Context(), e, file) },
	}
	cmd.Flags().StringVar(&file, "journal", "", journalUsage)
	return listFlags(cmd, e)
}
