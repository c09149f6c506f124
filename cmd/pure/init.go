package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newInit(e *env.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented config with every key",
		Long: "Write a commented config with every key, to ./" + config.FileName +
			" unless a file or - is named. It replaces no file.",
		Example:           "  pure init && pure doctor",
		Args:              cobra.MaximumNArgs(1),
		PersistentPreRunE: withoutConfig(e),
		RunE: func(_ *cobra.Command, args []string) error {
			return stage.Init(e, append(args, config.FileName)[0])
		},
	}
}
