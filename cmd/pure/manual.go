//go:build manual

package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"pure.example/pure/internal/env"
)

// The tag manual adds the command that writes the man pages, whose libraries no release carries.
func init() { commands = append(commands, newManual) }

func newManual(e *env.Env) *cobra.Command {
	return &cobra.Command{
		Use: "manual DIR DATE", Hidden: true, Args: cobra.ExactArgs(2), PersistentPreRunE: withoutConfig(e),
		RunE: func(cmd *cobra.Command, args []string) error {
			date, err := time.Parse(time.DateOnly, args[1])
			if err != nil {
				return err
			}
			prepareManual(cmd.Root())
			return doc.GenManTree(cmd.Root(),
				&doc.GenManHeader{Date: &date, Source: "pure " + buildVersion(), Manual: "pure manual"}, args[0])
		},
	}
}

func prepareManual(cmd *cobra.Command) {
	if cmd.Long == "" {
		cmd.Long = cmd.Short
	}
	cmd.Long += "\n\n```\n" + exitHelp(cmd) + "```"
	cmd.DisableAutoGenTag = true
	for _, child := range cmd.Commands() {
		prepareManual(child)
	}
}
