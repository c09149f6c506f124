package main

import (
	"strings"

	"github.com/spf13/cobra"

	"pure.example/pure/internal/discover"
	"pure.example/pure/internal/env"
)

func newDiscover(e *env.Env) *cobra.Command {
	var o discover.Options
	cmd := &cobra.Command{
		Use:   "discover [FILE…]",
		Short: "Find and rank the URLs in logs, captures, exports, APIs, scans and lists",
		Long: `Find and rank the URLs in firewall, proxy and cloud logs, CSV exports, packet captures,
a live mirror port, vendors' APIs, nmap scans, top lists, typed lists and earlier records.

A FILE may be a folder or an archive, and its format is detected from its content.
A URL from users' traffic is written only if enough distinct clients asked for it within one day.`,
		Example: `  pure discover fw.log.gz | pure pvi --save candidates.ndjson
  pure discover --explain export.csv
  pure discover --format list --url-column Website sites.csv
  pure discover logs/ extra-urls.txt --top 500 -o urls
  pure discover --curated tranco --refresh --country br --category finance --top 50
  pure discover --listen udp://:5514 --for 1h
  pure discover --span eth1 --for 1h
  tcpdump -i any -w - | pure discover --save seen.ndjson
  pure discover --api panos --for 7d`,
		RunE: func(cmd *cobra.Command, files []string) error {
			o.Files = files
			return discover.Run(cmd.Context(), e, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Format, "format", "",
		"read every file as `"+strings.Join(discover.FormatNames(), "|")+"` (default: detected)")
	flags.BoolVar(&o.Explain, "explain", false, "show what each file is read as and its first readings, and store nothing")
	setting(flags, "url-column", "logs.url_column", "the `NAME` of the column or key of URLs or hosts")
	setting(flags, "client-column", "logs.client_column", "the `NAME` of the column or key of users or client addresses")
	setting(flags, "time-column", "logs.time_column", "the `NAME` of the column or key of times")
	setting(flags, "verdict-column", "logs.verdict_column", "the `NAME` of the column or key that says allowed or blocked")
	setting(flags, "category-column", "logs.category_column", "the `NAME` of the column or key of categories")
	setting(flags, "date-order", "logs.date_order", "read 01/02/2026 as `dmy|mdy`")

	flags.StringSliceVar(&o.Curated, "curated", nil,
		"add the newest local copy of the list `"+strings.Join(discover.CuratedNames(), "|")+"`")
	flags.BoolVar(&o.Refresh, "refresh", false, "download the --curated lists first, and keep them")
	flags.StringVar(&o.ListID, "list-id", "", "the `ID` of the Tranco list to use, or of a top list in a file")
	flags.StringVar(&o.ListDate, "list-date", "", "the date of a top list in a file, as `YYYY-MM-DD`")
	setting(flags, "min-rank", "lists.min_rank", "take a top list's rows from rank `N` on")
	setting(flags, "max-rank", "lists.max_rank", "take a top list's rows up to rank `N`")
	setting(flags, "country", "lists.suffixes", "take a top list's names that end in `SUFFIX`, such as br")

	flags.StringSliceVar(&o.APIs, "api", nil,
		"fetch events from `"+strings.Join(discover.APINames(), "|")+"`, as set up in the config's api section")
	setting(flags, "report", "api.scc.report", "with --api scc, the `NAME` or id of the report to read")
	flags.StringVar(&o.Until, "until", "", "end an API's window at `TIME`, in RFC 3339 (default now)")
	flags.StringArrayVar(&o.Listen, "listen", nil,
		"receive syslog on `udp://ADDR`, tcp://ADDR or tls://ADDR; may be repeated")
	flags.StringSliceVar(&o.Span, "span", nil,
		"capture on the interface `IFACE`, such as a mirror port (Linux); may be repeated")
	flags.Var((*durationValue)(&o.For), "for",
		"listen or capture this long (default until a signal); ask an API for this much time (default 24h)")
	rankingFlags(cmd, e, &o.Filter)
	return cmd
}
