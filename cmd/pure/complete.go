package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
	"pure.example/pure/internal/store"
)

// completeChoices completes each flag whose help names its values, as in `a|b`.
func completeChoices(cmd *cobra.Command) {
	add := func(flag *pflag.Flag) {
		if name, _ := pflag.UnquoteUsage(flag); strings.Contains(name, "|") {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name,
				cobra.FixedCompletions(strings.Split(name, "|"), cobra.ShellCompDirectiveNoFileComp))
		}
	}
	cmd.Flags().VisitAll(add)
	cmd.PersistentFlags().VisitAll(add)
	for _, child := range cmd.Commands() {
		completeChoices(child)
	}
}

// completeIDs completes the id of something stored. With no kind, it takes all.
func completeIDs(e *env.Env, kinds ...store.Kind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		// Not configure: required flags may still be missing.
		if len(args) > 0 || e.Configure(cmd.Flag("config").Value.String(), givenSettings(cmd)) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return stage.StoredIDs(e, kinds...), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
