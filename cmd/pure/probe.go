package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
)

func newProbeDecrypt(e *env.Env) *cobra.Command {
	var o stage.ProbeOptions
	cmd := &cobra.Command{
		Use:   "probe-decrypt [HOST:PORT… | FILE… | -]",
		Short: "Tell whether the firewall is decrypting",
		Long: `Tell whether the firewall is decrypting, by several new, full handshakes with each target.

decrypt.mode is active (decrypted), bypass (not decrypted), mixed (the samples disagree),
unclassified (an unknown CA signed) or offline (no handshake completed). Targets are the arguments,
the records of files or of standard input (-), or else probe.probe_target.

With --expect, any exception that the config's expect rules do not allow exits 5. --expect active
also asks each decrypted origin for one page: a block page, a portal or an error page under the
firewall's certificate counts as offline.

--watch writes one record a sample until it is stopped, and stores nothing.`,
		Example: `  pure probe-decrypt shop.example.com:443 --proxy http://fw:8080 --dut-ca dut-ca.pem
  pure catalog | pure probe-decrypt - --expect active
  pure probe-decrypt --watch --interval 30s --metrics :9464`,
		RunE: func(cmd *cobra.Command, args []string) error { return stage.ProbeDecrypt(cmd.Context(), e, args, o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Expect, "expect", "", "`active|bypass`: exit 5 on any other mode that no expect rule allows")
	flags.BoolVar(&o.Watch, "watch", false, "keep sampling, and write one record a sample")
	flags.StringVar(&o.Metrics, "metrics", "", "with --watch, serve /metrics and /healthz on `ADDR`")
	setting(flags, "interval", "probe.poll_interval_seconds",
		"with --watch, sample every `DURATION`; a bare number is seconds")
	setting(flags, "samples", "probe.samples", "without --watch, make `N` handshakes with each origin")
	networkFlags(cmd, e, "dut", "probe")
	outputFlags(cmd, e)
	return cmd
}
