package main

import (
	"strings"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/discover"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/filter"
)

func newCatalog(e *env.Env) *cobra.Command {
	var f filter.Filter
	cmd := &cobra.Command{
		Use:   "catalog",
		Short: "List all that this scope has found, merged and ranked",
		Long: `List the URLs of this scope's stored runs of discover, sanitize-har, pvi (the baseline on the
open internet) and pvp (the check through the firewall), merged and ranked, each with its newest check.
The anonymity rule is applied again.`,
		Example: `  pure catalog --category finance --top 20
  pure catalog --checked-before 7d | pure pvi --save candidates.ndjson`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return discover.Catalog(cmd.Context(), e, f) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Sources, "source", nil, "keep URLs from the source `NAME`")
	flags.StringSliceVar(&f.Sites, "site", nil, "keep URLs at or below `DOMAIN`")
	flags.StringSliceVar(&f.Verdicts, "verdict", nil,
		"keep URLs whose baseline is `"+strings.Join(filter.Verdicts, "|")+"`")
	flags.Var((*durationValue)(&f.SeenWithin), "seen-within", "keep URLs whose evidence is at most this old")
	flags.Var((*durationValue)(&f.CheckedBefore), "checked-before",
		"keep URLs whose baseline is older than this, or missing")
	rankingFlags(cmd, e, &f)
	return cmd
}

// rankingFlags adds the flags of a command that writes a catalog.
func rankingFlags(cmd *cobra.Command, e *env.Env, f *filter.Filter) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Categories, "category", nil, "keep URLs of the category `NAME`")
	setting(flags, "top", "discover.top", "keep only the `N` highest-ranked URLs")
	setting(flags, "min-clients", "discover.min_clients",
		"release an observed URL once `K` distinct clients asked for it in a day")
	outputFlags(cmd, e)
}
