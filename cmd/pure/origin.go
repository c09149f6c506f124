package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/grading"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/origin"
)

func newOrigin(e *env.Env) *cobra.Command {
	var o grading.OriginOptions
	cmd := &cobra.Command{
		Use:   "origin --listen HOST --domain DOMAIN",
		Short: "Serve the test sites that grade and capacity need",
		Long: `Serve every name under a domain on ports 443 and 80: sound sites, and sites with one defect each.

With --ca-out it makes a CA that lasts 24 hours and is limited to the domain, and never writes its key.
It stops when its CA expires. If PURE_ORIGIN_TOKEN is set, it answers only clients that have that token.`,
		Example: `  pure origin --listen 192.0.2.10 --domain origin.example.com --ca-out origin-ca.pem`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Listen == "" || o.Domain == "" {
				return fault.Usagef("origin needs --listen HOST and --domain DOMAIN")
			}
			if o.Connections < 1 {
				return fault.Usagef("--max-connections must be at least 1")
			}
			return grading.Origin(cmd.Context(), e, o)
		},
	}
	cmd.Flags().StringVar(&o.Listen, "listen", "", "listen on the address `HOST`")
	cmd.Flags().StringVar(&o.Domain, "domain", "", "serve every name under `DOMAIN`")
	cmd.Flags().StringVar(&o.CAOut, "ca-out", "", "make a CA, and write its certificate to `FILE`; - is standard output")
	cmd.Flags().IntVar(&o.Connections, "max-connections", origin.MaxConnections, "hold `N` connections on each port")
	signerFlags(cmd, &o)
	return cmd
}

func signerFlags(cmd *cobra.Command, o *grading.OriginOptions) {
	cmd.Flags().StringVar(&o.CA, "ca", "", "in a lab, sign with the CA in this PEM `FILE`, which the firewall trusts")
	cmd.Flags().StringVar(&o.CAKey, "ca-key", "", "the PEM `FILE` of that CA's key")
}
