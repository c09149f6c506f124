package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newPVI(e *env.Env) *cobra.Command {
	var forceFile string
	cmd := &cobra.Command{
		Use:   "pvi [FILE…]",
		Short: "Check URLs on the open internet, away from the firewall: the baseline",
		Long: `Check URLs on the open internet, away from the firewall. The result is the baseline for pvp.

Every record comes out, in order, with pvi.verdict: both (any engine can replay it), browser or
stealth (Chromium can), origin (an observed host with good TLS and no public page), skip or unknown
(no answer). The last two are skipped by later stages. What a site turns away is tried in Chromium,
which solves no captcha. pvi stops with exit 3 if it meets the firewall's CA.`,
		Example: `  pure discover fw.log.gz | pure pvi --save candidates.ndjson
  pure pvi candidates.ndjson --max-age 7d --save candidates.ndjson
  echo example.com | pure pvi --interface eth0`,
		RunE: func(cmd *cobra.Command, args []string) error { return stage.PVI(cmd.Context(), e, args, forceFile) },
	}
	setting(cmd.Flags(), "depth", "pvi.depth", "how far to go: `tls|head|fetch|browser`")
	setting(cmd.Flags(), "max-age", "pvi.max_age", "reuse a baseline of this scope that is no older than `DURATION`")
	setting(cmd.Flags(), "browser", "browser.path", "use the Chromium at `PATH` (default the first on PATH)")
	cmd.Flags().StringVar(&forceFile, "force-visible", "", "keep the URLs in `FILE` in spite of a bot defence or a login wall")
	networkFlags(cmd, e, "egress", "pvi")
	outputFlags(cmd, e)
	return cmd
}
