package main

import (
	"errors"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/run"
)

func newRun(e *env.Env) *cobra.Command {
	var o run.Options
	cmd := &cobra.Command{
		Use:   "run [PLAN|FILE…] -- CMD…",
		Short: "Isolate the bench, run a command under watch, and restore the bench",
		Long: `Isolate the bench as pure piepa apply does, run CMD, and restore the bench whatever happened.

Before, during and after CMD it samples the plan's hosts. Each must keep the decrypt mode that pvp
(the check through the firewall) recorded, and at least one must be active, which means decrypted.
If a mode changes or the isolation breaks, CMD's whole process group is stopped and run exits 5.
It also exits 5 if CMD made no load (no-load), or if the engine's summary is beyond the plan's
thresholds (overloaded). The result and the timeline go into result.json in the plan's folder, and
into the store. Only a valid test exits 0.

CMD must last as long as the plan. It gets the firewall's proxy and CA in its environment, and none
of the variables that the config names as secrets.
In lab mode the bench is left alone.`,
		Example: `  pure pvp candidates.ndjson | pure plan --out run | pure run -- k6 run run/k6.js
  pure run run -- k6 run run/k6.js`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash < 0 || dash == len(args) {
				return errors.New("no command to run: put it after --")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			return run.Run(cmd.Context(), e, args[:dash], args[dash:], o)
		},
	}
	isolateFlags(cmd, &o.Options)
	flags := cmd.Flags()
	setting(flags, "recheck", "piepa.recheck", "check the isolation every `DURATION`")
	flags.StringVar(&o.Expect, "expect", "",
		"`active|bypass`: the decrypt mode that at least one host must have (default active)")
	setting(flags, "interval", "probe.poll_interval_seconds", "")
	flags.Lookup("interval").Usage = "sample each host every `DURATION`; a bare number is seconds " +
		"(default one handshake at least every 2s, over all hosts)"
	setting(flags, "min-coverage", "min_coverage", "call the result unproven if less than this `SHARE` was tested")
	setting(flags, "interface", "dut.interface", "refuse unless the load's routes leave by the interface `NAME`")
	setting(flags, "resolver", "dut.resolver",
		"resolve the samples' hosts at `HOST:PORT`; \"proxy\" leaves names to the proxy")
	setting(flags, "allow-net", "allow_nets", "allow samples to `CIDR` though it is not public; may be repeated")
	setting(flags, "timeout", "probe.timeout", "give up on a phase of a sample after `DURATION`")
	setting(flags, "proxy", "dut.proxy", "send the command through the HTTP proxy at `URL`")
	setting(flags, "pac", "dut.pac", "choose each URL's proxy by the PAC script at `FILE|URL`")
	setting(flags, "pac-client", "dut.pac_client", "run the PAC script as the client at `ADDR` would")
	setting(flags, "ca-file", "ca_file",
		"let the command trust the origin roots in this PEM `FILE`, beside the public ones")
	setting(flags, "dut-ca", "dut.ca",
		"the PEM `FILE` of the CAs that the firewall (the DUT, or device under test) signs with")
	return cmd
}

func newRunGuard(e *env.Env) *cobra.Command {
	return &cobra.Command{
		Use: run.GuardCommand, Hidden: true, Args: cobra.NoArgs,
		PersistentPreRun: func(*cobra.Command, []string) {}, // it needs no config, so none can fail it
		RunE:             func(*cobra.Command, []string) error { return run.Guard(e.Stdin, e.Stdout) },
	}
}
