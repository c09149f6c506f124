package main

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/verbose"
)

// settingValue is a flag that stands for a config key. The config does its parsing.
type settingValue struct {
	key   string
	kind  reflect.Kind
	given []string
}

func (v *settingValue) Set(text string) error {
	v.given = append(v.given, text)
	return nil
}

func (v *settingValue) String() string { return strings.Join(v.given, ",") }

func (v *settingValue) Type() string {
	if v.kind == reflect.Bool {
		return "bool"
	}
	return "string"
}

func (v *settingValue) value() any {
	switch {
	case v.key == "labels": // a label may hold a comma
		return v.given
	case v.kind == reflect.Slice:
		return v.String()
	}
	return v.given[len(v.given)-1]
}

// setting adds a flag that beats a config key. A `WORD` in usage names its value.
func setting(flags *pflag.FlagSet, name, key, usage string) {
	fallback, ok := config.Defaults()[key]
	if !ok {
		panic("no config key " + key)
	}
	flag := flags.VarPF(&settingValue{key: key, kind: fallback.Kind()}, name, "", usage)
	if key == "scope" { // whose default is the word default
		flag.Usage += fmt.Sprintf(" (default %q)", fallback)
	} else if !fallback.IsZero() {
		flag.Usage += fmt.Sprintf(" (default %v)", fallback)
	}
	if fallback.Kind() == reflect.Bool {
		flag.NoOptDefVal, flag.DefValue = "true", ""
	}
}

// configure loads the settings with the running command's flags. PURE_ and a flag's name is
// that flag, unless the variable of its key is set too.
func configure(e *env.Env, cmd *cobra.Command, file string) error {
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	if err := e.Configure(file, givenSettings(cmd)); err != nil {
		return err
	}
	if c := e.Config; c.Verbose {
		verbose.Start(e.Stderr, cmd.Name())
		verbose.Log("config", "file", cmp.Or(file, config.Find()), "scope", c.Scope, "mode", c.Mode, "state", c.State)
	}
	return nil
}

// withoutConfig begins a command that must work while the config is wrong.
func withoutConfig(e *env.Env) func(*cobra.Command, []string) error {
	return func(*cobra.Command, []string) error {
		e.Config = new(config.Default())
		return nil
	}
}

func givenSettings(cmd *cobra.Command) map[string]any {
	given := map[string]any{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		v, ok := flag.Value.(*settingValue)
		if !ok {
			return
		}
		if flag.Changed {
			given[v.key] = v.value()
		} else if text := os.Getenv(config.Variable(flag.Name)); text != "" && os.Getenv(config.Variable(v.key)) == "" {
			given[v.key] = text
		}
	})
	// A proxy on the command line replaces the config's PAC file, and the other way round.
	for _, path := range []string{"egress", "dut", "bypass"} {
		proxy, pac := given[path+".proxy"], given[path+".pac"]
		switch {
		case proxy != nil && proxy != "" && pac == nil:
			given[path+".pac"] = ""
		case pac != nil && pac != "" && proxy == nil:
			given[path+".proxy"] = ""
		}
	}
	return given
}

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
