package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

// newStage returns the command for a row of the stage table.
func newStage(e *env.Env, s stage.Stage) *cobra.Command {
	cmd := &cobra.Command{Use: s.Name + " [FILE…]", Short: s.Short, Long: s.Help, Example: s.Example}
	for _, f := range s.Flags {
		addFlag(cmd, f)
	}
	networkFlags(cmd, e, s.Path, s.Name)
	outputFlags(cmd, e)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		args := stage.Args{Files: files, Flags: map[string]string{}}
		for _, f := range s.Flags {
			args.Flags[f.Name] = cmd.Flag(f.Name).Value.String()
		}
		return s.Run(cmd.Context(), e, args)
	}
	return cmd
}

func addFlag(cmd *cobra.Command, f stage.Flag) {
	if f.Key == "" {
		cmd.Flags().String(f.Name, "", f.Usage)
	} else {
		setting(cmd.Flags(), f.Name, f.Key, f.Usage)
	}
}
