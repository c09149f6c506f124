package main

import (
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/loadtest"
	"pure.example/pure/internal/stage"
	"pure.example/pure/pkg/capacity"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/origin"
)

func newCapacity(e *env.Env) *cobra.Command {
	var o loadtest.Options
	var sizes []string
	cmd := &cobra.Command{
		Use:   "capacity --origin DOMAIN --mode lab [FILE…]",
		Short: "Find the firewall's limit, and whether it keeps decrypting there",
		Long: `Have k6 send rising load through the firewall to a pure origin, and narrow down on the highest load
that is still valid. Traffic that passes undecrypted under load fails the test. The method is RFC 9411-style.

This overloads the firewall, so it needs --mode lab. It exits 3 unless the server proves to be our origin;
on a public address that takes PURE_ORIGIN_TOKEN. It exits 5 unless the verdict is pass.

The test mix takes its sizes, key types and number of names from the records of pure pvi. An interrupt
keeps the steps that are done. Into a pipe it writes JSON.`,
		Example: `  pure capacity --origin origin.example.com --mode lab --proxy http://fw:8080
  pure capacity --origin origin.example.com --mode lab --test throughput --size 16k,1M
  pure capacity --origin origin.example.com --mode lab --test mix candidates.ndjson`,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, text := range sizes {
				size, err := resource.ParseQuantity(sizeSpelling.Replace(strings.ToUpper(text)))
				if err != nil {
					return fault.Usagef("--size has %q", text).WithHint("Write bytes, such as 1500, 16k or 1M")
				}
				o.Sizes = append(o.Sizes, int(size.Value()))
			}
			o.Files = args
			return stage.Capacity(cmd.Context(), e, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Domain, "origin", "", "the `DOMAIN` that pure origin serves")
	flags.StringSliceVar(&o.Tests, "test", nil,
		"`connections|throughput|mix`; may be repeated (default mix with a file, else connections)")
	flags.Var((*durationValue)(&o.Step), "step", "hold each load for this long (default 10s, or 5m with --rfc9411)")
	flags.Float64Var(&o.StartRate, "start-rate", 0, "begin with `N` connections a second (default 10)")
	flags.Float64Var(&o.MaxRate, "max-rate", capacity.DefaultMaxRate, "never go above `N` connections a second")
	flags.StringSliceVar(&sizes, "size", nil,
		"fetch objects of `BYTES`, such as 16k; may be repeated (default 1k, and 1k,16k,256k for throughput)")
	flags.StringVar(&o.Key, "key", capacity.DefaultKey,
		"the origin's key, except in the mix: `"+strings.Join(origin.KeyTypes, "|")+"`")
	flags.BoolVar(&o.RFC9411, "rfc9411", false, "take that method's sizes, durations and validity limits")
	flags.StringVar(&o.K6, "k6", "k6", "the `PROGRAM` that makes the load")
	flags.IntVar(&o.Runners, "runners", 0, "run each step as a k6-operator TestRun with `N` pods")
	flags.StringVar(&o.Namespace, "namespace", "default", "make the TestRuns in the namespace `NAME`")
	flags.StringVar(&o.RunnerFile, "runner-spec", "", "add the YAML in `FILE` to each TestRun's spec.runner")
	answerFlags(cmd, &o.Format, &o.Out)
	pathFlags(cmd, "dut", "pvp")
	addFlag(cmd, stage.BypassFlag)
	return cmd
}

// sizeSpelling turns a size in capitals, such as 16KB or 1MIB, into a Kubernetes quantity.
var sizeSpelling = strings.NewReplacer("KIB", "Ki", "KI", "Ki", "I", "i", "K", "k", "B", "", " ", "")
