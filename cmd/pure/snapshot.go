package main

import (
	"time"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newSnapshot(e *env.Env) *cobra.Command {
	list := &cobra.Command{
		Use:     "list",
		Short:   "List what this scope has stored, oldest first",
		Example: "  pure snapshot list",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return stage.SnapshotList(e) },
	}
	return group("snapshot", "List, read and prune the stored output of stages", listFlags(list, e), newSnapshotCat(e),
		newSnapshotPrune(e))
}

func newSnapshotCat(e *env.Env) *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use:   "cat ID",
		Short: "Write a snapshot as its stage wrote it",
		Long:  "Write a snapshot as its stage wrote it. The start of an id is enough.",
		Example: `  pure snapshot cat 3f9a1c | pure pvp
  pure snapshot cat --raw 3f9a1c | sha256sum`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeIDs(e),
		RunE: func(_ *cobra.Command, args []string) error { return stage.SnapshotCat(e, args[0], raw) },
	}
	cmd.Flags().BoolVar(&raw, "raw", false,
		"write the bytes that the id is the hash of: the records without their stage's trail entry")
	outputFlags(cmd, e)
	return cmd
}

func newSnapshotPrune(e *env.Env) *cobra.Command {
	var (
		age    durationValue
		keep   int
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:     "prune --older-than DURATION",
		Short:   "Remove old snapshots of this scope",
		Long:    "Remove old snapshots of this scope. Plans, the snapshots behind them and the audit trail stay.",
		Example: "  pure snapshot prune --older-than 90d",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return stage.SnapshotPrune(e, time.Duration(age), keep, dryRun) },
	}
	cmd.Flags().Var(&age, "older-than", "remove what was stored longer ago than this")
	cmd.Flags().IntVar(&keep, "keep", 1, "keep the newest `N` of each stage, however old")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what would go, and remove nothing")
	cmd.MarkFlagsOneRequired("older-than", "keep")
	return listFlags(cmd, e)
}
