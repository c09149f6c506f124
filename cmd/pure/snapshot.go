package main

import (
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
	return group("snapshot", "List, read, prune and salvage the stored output of stages", listFlags(list, e),
		newSnapshotCat(e), newSnapshotPrune(e), newSnapshotSalvage(e))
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
	var o stage.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old snapshots and plans of this scope",
		Long: `Remove old snapshots of this scope, and with --plans its old plans too. Without --older-than and
--keep, the config's retention.snapshots and retention.plans say what is old. An armed plan, the
snapshots behind a plan that stays, the audit trail and the known threats are never removed.`,
		Example: `  pure snapshot prune --older-than 90d
  pure snapshot prune --older-than 365d --plans`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Given = cmd.Flags().Changed("older-than") || cmd.Flags().Changed("keep")
			return stage.SnapshotPrune(cmd.Context(), e, o)
		},
	}
	cmd.Flags().Var((*durationValue)(&o.OlderThan), "older-than", "remove what was stored longer ago than this")
	cmd.Flags().IntVar(&o.Keep, "keep", 1, "keep the newest `N` of each stage, however old")
	cmd.Flags().BoolVar(&o.Plans, "plans", false, "remove old plans too, unless they are armed")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "list what would go, and remove nothing")
	return listFlags(cmd, e)
}

func newSnapshotSalvage(e *env.Env) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "salvage --out DIR",
		Short: "Copy all that is sound from a damaged store into a new one",
		Long: `Copy all that is sound, of every scope, from a damaged store into a new one, and list what is not.
The damaged file is only read.`,
		Example: "  pure snapshot salvage --out salvaged && pure audit verify --state salvaged",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return stage.SnapshotSalvage(e, dir) },
	}
	cmd.Flags().StringVar(&dir, "out", "", "make the new store in `DIR`")
	_ = cmd.MarkFlagRequired("out")
	return listFlags(cmd, e)
}
