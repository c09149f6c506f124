package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/results"
	"pure.example/pure/internal/stage"
)

func newDiff(e *env.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what changed between two runs of pvp",
		Long: `Give a record for each change between two runs of pvp, ranked by clients affected. Newly blocked,
broken, unreachable, bypassed, downgraded or confirmed slower is a regression, and so is a new failing
finding, unless an expect rule allows it. It exits 5 for a regression, or if too little could be compared.

Given two results of grade, it prints the cases that changed, and exits 5 if one or the grade got worse.
Given two of cost, it names the delays whose intervals lie apart, and exits 5 if one has risen.`,
		Example: "  pure pvp candidates.ndjson --save after.ndjson; pure diff before.ndjson after.ndjson",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return results.Diff(cmd.Context(), e, args[0], args[1]) },
	}
	addFlag(cmd, stage.CoverageFlag)
	listFlags(cmd, e)
	return cmd
}
