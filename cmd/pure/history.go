package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/results"
)

func newHistory(e *env.Env) *cobra.Command {
	var last uint16
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List this scope's stored results, oldest first",
		Long: `List each stored result of pvp, run, check, grade, cost and capacity: its time, verdict and main figures.
pure snapshot cat gives a result whole, by the id under "result".`,
		Example: `  pure history --last 30 -o table
  pure history | jq -c 'select(.verdict != "pass")'`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return results.History(e, int(last)) },
	}
	cmd.Flags().Uint16Var(&last, "last", 0, "list only the newest `N`")
	return listFlags(cmd, e)
}
