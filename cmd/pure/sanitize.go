package main

import (
	"strings"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/discover"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/sanitize"
)

func newSanitizeHAR(e *env.Env) *cobra.Command {
	var out, level string
	cmd := &cobra.Command{
		Use:   "sanitize-har [FILE]",
		Short: "Remove the secrets from a HAR file, and list its URLs",
		Long: `Write a clean copy of a HAR file, store it, and write its URLs as records.
The original is never stored.

  aggressive  keeps only methods, hosts, plain paths, statuses, sizes, timings and MIME types
  medium      removes credentials, personal data and bodies
  light       removes credentials`,
		Example: `  pure sanitize-har session.har --out clean.har | pure pvi
  pure sanitize-har session.har --level light --out clean.har -o urls`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return discover.SanitizeHAR(cmd.Context(), e, append(args, "-")[0], out, level)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the clean HAR to `FILE`, which only its owner can read")
	cmd.Flags().StringVar(&level, "level", string(sanitize.Aggressive),
		"how much to remove: `"+strings.Join(sanitize.Levels, "|")+"`")
	outputFlags(cmd, e)
	return cmd
}
