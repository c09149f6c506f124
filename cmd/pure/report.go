package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/results"
	"pure.example/pure/internal/stage"
)

func newReport(e *env.Env) *cobra.Command {
	var o results.ReportOptions
	cmd := &cobra.Command{
		Use:   "report [FILE…]",
		Short: "Give the verdict as an HTML page, text, JSON, JUnit, Markdown or metrics",
		Long: `Give the result of records, plans' folders and result files: the verdict, what was tested, and each
finding with its evidence and remedy. The verdict is pass only if enough of what you asked for went
through your firewall, and nothing was wrong; else it is fail or unproven.`,
		Example: `  pure pvp candidates.ndjson | pure report --format text --exit-code
  pure report after.ndjson --before before.ndjson --out upgrade.html
  pure report after.ndjson --before last
  pure pvp candidates.ndjson | pure report --format text --only-new`,
		RunE: func(cmd *cobra.Command, files []string) error { return results.Report(cmd.Context(), e, files, o) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Format, "format", "", "`html|text|json|junit|markdown|prometheus` (default html)")
	flags.StringVar(&o.Out, "out", "", "write to `FILE` (default report.html for html, else standard output)")
	flags.StringVar(&o.Before, "before", "", "compare with the earlier run of pvp in `FILE`, or with the last stored one")
	flags.BoolVar(&o.NoURLs, "no-urls", false, "leave all browsing data out of the page")
	flags.BoolVar(&o.OnlyNew, "only-new", false, "give only the findings that are new since the last run, or nothing")
	flags.BoolVar(&o.ExitCode, "exit-code", false, "exit 5 unless the verdict is pass")
	addFlag(cmd, stage.CoverageFlag)
	return cmd
}
