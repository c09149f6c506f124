package main

import (
	"time"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
)

// durationValue is a flag for a length of time that may be in days.
type durationValue time.Duration

func (d *durationValue) Set(text string) error {
	parsed, err := config.ParseDuration(text)
	*d = durationValue(parsed)
	return err
}

func (d *durationValue) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*durationValue) Type() string { return "DURATION" }

// listFlags adds the flags of a command that lists something other than records.
func listFlags(cmd *cobra.Command, e *env.Env) *cobra.Command {
	cmd.Flags().StringVarP(&e.Output.Form, "output", "o", "",
		"`ndjson|table|csv` (default a table on a terminal, else ndjson)")
	cmd.Flags().StringVar(&e.Output.Save, "save", "", "write to `FILE`, replacing it only when the output is whole")
	return cmd
}

// outputFlags adds the flags of a command that writes records.
func outputFlags(cmd *cobra.Command, e *env.Env) {
	flags := listFlags(cmd, e).Flags()
	flags.Lookup("output").Usage = "`ndjson|table|csv|urls` (default a table on a terminal, else ndjson)"
	flags.BoolVar(&e.Output.DropSkipped, "drop-skipped", false, "leave skipped records out of the output")
}

// networkFlags adds the flags of a command that dials. path is the config section of its network
// path, egress or dut, and stage is the section that holds its concurrency and timeout.
func networkFlags(cmd *cobra.Command, e *env.Env, path, stage string) {
	pathFlags(cmd, path, stage)
	setting(cmd.Flags(), "concurrency", stage+".concurrency", "work on `N` URLs at once")
	cmd.Flags().Var(&e.Shard, "shard",
		"take only this part of the sites, counting from 0; N alone takes I from JOB_COMPLETION_INDEX")
}

// pathFlags is networkFlags for a command that takes no list.
func pathFlags(cmd *cobra.Command, path, stage string) {
	flags := cmd.Flags()
	setting(flags, "proxy", path+".proxy", "go through the HTTP proxy at `URL`; \"system\" follows the system's")
	setting(flags, "pac", path+".pac", "choose each URL's proxy by the PAC script at `FILE|URL`")
	setting(flags, "pac-client", path+".pac_client", "run the PAC script as the client at `ADDR` would")
	setting(flags, "interface", path+".interface", "send from the network interface `NAME`")
	setting(flags, "resolver", path+".resolver", "ask the resolver at `HOST:PORT`; \"proxy\" leaves names to the proxy")
	setting(flags, "ca-file", "ca_file", "trust the origin roots in this PEM `FILE`, beside the public ones")
	setting(flags, "dut-ca", "dut.ca", "the PEM `FILE` of the CAs that the firewall signs with")
	setting(flags, "allow-net", "allow_nets", "allow connections to `CIDR` though it is not public; may be repeated")
	setting(flags, "timeout", stage+".timeout", "give up on a phase of a request after `DURATION`")
}

// answerFlags adds the flags of a command that gives a result.
func answerFlags(cmd *cobra.Command, format, out *string) {
	cmd.Flags().StringVar(format, "format", "", "`text|json|junit|markdown|html` (default text on a terminal)")
	cmd.Flags().StringVar(out, "out", "", "write that to `FILE` (default standard output)")
}
