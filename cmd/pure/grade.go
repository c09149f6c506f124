package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/grading"
	"pure.example/pure/internal/stage"
)

func newGrade(e *env.Env) *cobra.Command {
	var o grading.Options
	cmd := &cobra.Command{
		Use:   "grade {--origin DOMAIN | --public}",
		Short: "Grade the firewall's TLS inspection, and find the protocols that it breaks",
		Long: `Send sound and deliberately bad sites of a pure origin through the firewall. Give a safety grade from
A to F, in which the worst finding decides, and a table of the protocols that work.

The firewall must decrypt the origin's domain and trust its CA. PURE_ORIGIN_TOKEN holds the origin's
token, if it has one. grade exits 5 unless the verdict is pass. Into a pipe it writes JSON.

Where there is no origin, --public tries half of the safety cases on badssl.com, and compares each with
a visit by the config's egress path. It can show an F, and never proves a better grade.`,
		Example: `  pure grade --origin origin.example.com --proxy http://fw:8080`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return stage.Grade(cmd.Context(), e, o)
		},
	}
	cmd.Flags().StringVar(&o.Domain, "origin", "", "the `DOMAIN` that pure origin serves")
	cmd.Flags().StringVar(&o.Listen, "serve", "", "run the origin in this process, on the address `HOST`")
	cmd.Flags().BoolVar(&o.Content, "content", false, "also fetch the EICAR test file, which may raise an alarm")
	cmd.Flags().BoolVar(&o.Public, "public", false, "use the sites of badssl.com in place of an origin")
	signerFlags(cmd, &o.OriginOptions)
	answerFlags(cmd, &o.Format, &o.Out)
	pathFlags(cmd, "dut", "pvp")
	return cmd
}
