package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
	"pure.example/pure/pkg/fault"
)

func newCheck(e *env.Env) *cobra.Command {
	var format, out string
	cmd := &cobra.Command{
		Use:   "check URL…",
		Short: "Find out why one site fails behind the firewall",
		Long: `Visit a few URLs directly and through the firewall, make every check, and say what to change.

It needs no config and no CA file. The firewall's path is --proxy or --interface, else the config's,
else the system's proxy, else the default route. Where there is no other way out, check says so and
judges what it can. It exits 5 unless the verdict is pass. Into a pipe it writes records.`,
		Example: `  pure check https://app.example.com/ --proxy http://fw:8080
  pure check wss://chat.example.com/ws --format json`,
		RunE: func(cmd *cobra.Command, urls []string) error {
			if len(urls) == 0 {
				return fault.Usagef("check needs a URL").WithHint("Try: pure check https://example.com/")
			}
			return stage.Check(cmd.Context(), e, urls, format, out)
		},
	}
	answerFlags(cmd, &format, &out)
	setting(cmd.Flags(), "browser", "browser.path", "use the Chromium at `PATH` (default the first on PATH)")
	pathFlags(cmd, "dut", "pvp")
	outputFlags(cmd, e)
	return cmd
}
