package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/doctor"
	"pure.example/pure/internal/env"
)

func newDoctor(e *env.Env) *cobra.Command {
	return listFlags(&cobra.Command{
		Use:   "doctor",
		Short: "Check the config, and every endpoint and permission in it",
		Long: "Check the store, the files and variables that the config names, the proxies, the resolvers,\n" +
			"Chromium, the vendors' APIs that are set up, the cluster and the routers. It changes nothing, " +
			"and exits 1 if a check fails.",
		Example: `  pure doctor | jq 'select(.result != "ok")'`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return doctor.Run(cmd.Context(), e) },
	}, e)
}
