package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newPVP(e *env.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pvp [FILE…]",
		Short: "Check URLs through the firewall, and compare them with the baseline",
		Long: `Check URLs through the firewall, and compare them with the baseline that pvi took.

Every record comes out, in order, with pvp.outcome (ok, blocked, tls-error, unreachable or changed),
pvp.decrypt and the added latency. All but ok are skipped and, once a second try confirms them, are
issues with a pvp.cause and a pvp.remedy. With too many issues pvp exits 3, and where one of the
config's expect rules fails it exits 5. plan then refuses its records.

URLs that a plan must not replay, such as sign-in pages and sites with bad certificates, are tested too.
The closing summary gives the verdict; pure report --exit-code turns it into an exit code.`,
		Example: `  pure pvp candidates.ndjson --proxy http://fw:8080 --dut-ca dut-ca.pem | pure plan --out run
  pure pvp urls.txt --no-baseline --dut-ca dut-ca.pem`,
		RunE: func(cmd *cobra.Command, args []string) error { return stage.PVP(cmd.Context(), e, args) },
	}
	setting(cmd.Flags(), "issue-ratio", "pvp.issue_ratio", "refuse if more than this `SHARE` of the tested URLs have issues")
	setting(cmd.Flags(), "no-baseline", "pvp.no_baseline", "accept records that pvi has not seen, where the firewall is the only way out")
	setting(cmd.Flags(), "browser", "browser.path", "use the Chromium at `PATH` (default the first on PATH)")
	coverageFlag(cmd)
	networkFlags(cmd, e, "dut", "pvp")
	outputFlags(cmd, e)
	return cmd
}
