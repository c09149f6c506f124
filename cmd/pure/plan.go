package main

import (
	"github.com/spf13/cobra"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/stage"
	"pure.example/pure/internal/store"
)

func newPlan(e *env.Env) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "plan [FILE…] --out DIR",
		Short: "Vet and weight the URLs, and write a plan for k6 and Playwright",
		Long: `Apply the gates, weight the URLs that are not skipped, store the plan and write it into a folder.
In production mode every URL needs a baseline from the open internet (PVI, by pure pvi), and a
check through the firewall (PVP, by pure pvp) that is under 24 hours old.`,
		Example: `  pure pvp candidates.ndjson | pure plan --out run
  pure discover --curated tranco | pure plan --mode lab --acknowledge-stale --out run && k6 run run/k6.js`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, files []string) error { return stage.Plan(cmd.Context(), e, files, dir) },
	}
	flags := cmd.Flags()
	flags.StringVar(&dir, "out", "", "write the plan into `DIR`, replacing an unarmed plan there")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	setting(flags, "top", "plan.top", "plan the `N` busiest URLs; 0 plans all")
	setting(flags, "per-site", "plan.per_site", "plan at most `N` URLs of one site")
	setting(flags, "category", "plan.categories", "plan only URLs of the category `NAME`")
	setting(flags, "site", "plan.sites", "plan only URLs at or below `DOMAIN`")
	setting(flags, "source", "plan.sources", "plan only URLs from the source `NAME`")
	setting(flags, "decrypt", "plan.decrypt", "plan only URLs whose decrypt mode is `active|bypass|mixed|unclassified`")
	setting(flags, "exclude", "plan.exclude",
		"leave out a `PLACE` and all that redirects there: a site, a host or the start of a URL")
	setting(flags, "flatten", "plan.flatten", "reach --rate by moving visits from sites at their cap to others")
	setting(flags, "runners", "plan.runners", "spread the k6-operator TestRun over `N` pods")
	setting(flags, "rate", "plan.rate", "make `N` visits a second, over all sites")
	setting(flags, "site-rate", "plan.site_rate", "send one site at most `N` requests a second")
	setting(flags, "duration", "plan.duration", "let the test last for `DURATION`")
	setting(flags, "max-failed", "plan.max_failed", "fail a run in which this `SHARE` of requests fail or do not start")
	setting(flags, "max-slowdown", "plan.max_slowdown",
		"fail a run whose 95th percentile is more than `DURATION` above pvp's")
	setting(flags, "acknowledge-stale", "plan.acknowledge_stale",
		"accept evidence that is 90 days old or more, or has no date")
	setting(flags, "allow-category", "plan.allow_categories", "plan the `adult|threat` category too")
	setting(flags, "allow-net", "allow_nets", "let the engines connect to `CIDR` though it is not public; may be repeated")
	outputFlags(cmd, e)
	cmd.AddCommand(newPlanVerify(e), newPlanExport(e))
	return cmd
}

func newPlanVerify(e *env.Env) *cobra.Command {
	return &cobra.Command{
		Use:     "verify DIR",
		Short:   "Check that a plan's folder is as plan wrote it; needs no store",
		Example: "  pure plan verify run",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return stage.PlanVerify(e, args[0]) },
	}
}

func newPlanExport(e *env.Env) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:               "export ID --out DIR",
		ValidArgsFunction: completeIDs(e, store.KindPlan),
		Short:             "Write a stored plan again, byte for byte",
		Long:              "Write a stored plan again, byte for byte, and give its records. The start of an id is enough.",
		Example: "  pure plan export 3f9a1c --out last-year | pure pvi | pure pvp | pure plan " +
			"--acknowledge-stale --out rerun",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return stage.PlanExport(cmd.Context(), e, args[0], dir) },
	}
	cmd.Flags().StringVar(&dir, "out", "", "write the plan into `DIR`, replacing an unarmed plan there")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	outputFlags(cmd, e)
	return cmd
}
