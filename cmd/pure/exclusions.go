package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
	"pure.example/pure/pkg/exclusion"
	"pure.example/pure/pkg/record"
)

func newExclusions(e *env.Env) *cobra.Command {
	var o stage.ExclusionOptions
	cmd := &cobra.Command{
		Use:   "exclusions [FILE…]",
		Short: "Write, verify or review a list of decryption exclusions",
		Long: `List the hosts that break because the firewall decrypts them.

With no flag it reads the records of pvp and writes a host a line: those that ask for a client certificate,
leave out an intermediate, have a CA that the firewall distrusts, or share no cipher with it.

--for writes a product's own import format. It adds the pinned apps that discover found in a decryption
log, and leaves out threats, bad certificates and missing intermediates. An excluded host is no longer
inspected, so read the list before you load it.

--verify, on the same records once the list is loaded, exits 5 unless each host works and is bypassed and
a sample of the others is still decrypted. Only --verify sends anything.`,
		Example: `  pure discover decryption.log --save seen.ndjson
  pure exclusions seen.ndjson --for panos-edl --save no-decrypt.txt
  pure exclusions seen.ndjson --verify --dut-ca dut-ca.pem
  pure exclusions seen.ndjson --review old-list.txt`,
		RunE: func(cmd *cobra.Command, args []string) error { return stage.Exclusions(cmd.Context(), e, args, o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.For, "for", "", "write the list for `"+exclusion.TargetNames()+"`")
	flags.BoolVar(&o.Widen, "widen", false, "write a wildcard where three or more hosts of a site need an exclusion")
	flags.StringVar(&o.Name, "name", "", "the `NAME` of the URL category, or of FortiGate's inspection profile")
	flags.BoolVar(&o.Verify, "verify", false, "test through the firewall that the loaded list works")
	flags.IntVar(&o.Sample, "sample", 20, "with --verify, test `N` other hosts too")
	flags.StringVar(&o.Review, "review", "", "hold the existing list in `FILE` against the records' traffic")
	pathFlags(cmd, "dut", record.StagePVP)
	listFlags(cmd, e)
	flags.Lookup("output").Usage = "`ndjson|table|csv` for --verify and --review (default a table on a terminal)"
	return cmd
}
