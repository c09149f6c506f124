package main

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"strings"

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
