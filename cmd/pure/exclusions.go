package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newExclusions(e *env.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exclusions [FILE…]",
		Short: "List the hosts that need a decryption exclusion, one a line",
		Long: `List the hosts that break because the firewall decrypts them, one a line, as firewalls import them.

It reads the records of pvp and sends nothing. A host is listed if it asks for a client certificate,
leaves out an intermediate, has a CA that the firewall distrusts, or shares no cipher with it.
An excluded host is no longer inspected, so read the list before you import it.`,
		Example: `  pure pvp candidates.ndjson | pure exclusions --save no-decrypt.txt`,
		RunE:    func(cmd *cobra.Command, args []string) error { return stage.Exclusions(cmd.Context(), e, args) },
	}
	cmd.Flags().StringVar(&e.Output.Save, "save", "", "write to `FILE`, replacing it only when the output is whole")
	return cmd
}
