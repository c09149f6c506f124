//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/record"
)

// commandSizes counts URLs: a small input, a large one, and ten times that.
var commandSizes = []int{100, 10_000, 100_000}

// commandLines holds every command and output form, in an order in which each finds its input.
// One with no name only prepares the next.
var commandLines = []struct{ name, line string }{
	{"discover-log", "pure discover access.log --save found.ndjson"},
	{"discover-export", "pure discover export.csv --state other"},
	{"discover-capture", "pure discover edge.pcap --state other"},
	{"discover-list", "pure discover urls.txt --state other"},
	{"discover-top-list", "pure discover top.csv --state other"},
	{"discover-nmap", "pure discover scan.xml --state other"},
	{"discover-records", "pure discover found.ndjson --state other"},
	{"sanitize-har", "pure sanitize-har session.har --out clean.har --state other"},
	{"sanitize-har-medium", "pure sanitize-har session.har --out clean.har --level medium --state other"},
	{"sanitize-har-light", "pure sanitize-har session.har --out clean.har --level light --state other"},
	{"pvi", "pure pvi found.ndjson --save base.ndjson"},
	{"pvi-reuse", "pure pvi found.ndjson --max-age 1d"},
	{"pvp", "pure pvp base.ndjson --save before.ndjson"},
	{"probe-decrypt", "pure probe-decrypt base.ndjson"},
	{
		"",
		`sed '0~10s/"outcome":"ok"/"outcome":"tls-error","issue":true,"exclude":"h1.site.test"/' before.ndjson >after.ndjson`,
	},
	{"diff", "pure diff before.ndjson after.ndjson; test $? = 5"},
	{"report", "pure report before.ndjson"},
	{"report-before", "pure report after.ndjson --before before.ndjson"},
	{"exclusions", "pure exclusions after.ndjson"},
	{"report-text", "pure report after.ndjson --format text --only-new"},
	{"report-junit", "pure report after.ndjson --format junit"},
	{"report-no-urls", "pure report before.ndjson --no-urls --before last"},
	{"exclusions-for", "pure exclusions after.ndjson --for squid --widen"},
	{"", "cut -d/ -f3 urls.txt | sort -u >list.txt"},
	{"exclusions-review", "pure exclusions after.ndjson --review list.txt"},
	{"discover-explain", "pure discover export.csv --explain"},
	{"history", "pure history"},
	{"catalog", "pure catalog"},
	{"catalog-top", "pure catalog --top 100"},
	{"plan-exclude", "pure plan before.ndjson --out some --flatten --exclude $(seq -s, -f h%g.site.test/aisle/2 200)"},
	{"plan", "pure plan before.ndjson --out run --site-rate 1000 --rate 1000"},
	{"plan-verify", "pure plan verify run"},
	{"plan-export", "pure plan export $(jq -r .id run/plan.json) --out again"},
	{"piepa-apply", "pure piepa apply run"},
	{"piepa-status", "pure piepa status"},
	{"piepa-restore", "pure piepa restore"},
	{"run", "pure run run --expect bypass -- true; test $? = 5"},
	{"report-plan", "pure report run"},
	{"", "sed 1q before.ndjson | jq -r '.trail[-1].snapshot' >id"},
	{"cat-ndjson", "pure snapshot cat $(cat id)"},
	{"cat-drop-skipped", "pure snapshot cat $(cat id) --drop-skipped"},
	{"cat-urls", "pure snapshot cat $(cat id) -o urls"},
	{"cat-csv", "pure snapshot cat $(cat id) -o csv"},
	{"cat-table", "pure snapshot cat $(cat id) -o table"},
	{"snapshot-list", "pure snapshot list --state history"},
	{"audit-list", "pure audit list --state history"},
	{"audit-list-csv", "pure audit list --state history -o csv"},
	{"audit-list-table", "pure audit list --state history -o table"},
	{"audit-verify-history", "pure audit verify --state history"},
	{"audit-verify", "pure audit verify"},
	{"snapshot-salvage", "pure snapshot salvage --out saved"},
	{"snapshot-prune", "pure snapshot prune --keep 1 --state history"},
	{"doctor", "pure doctor"},
	{"init", "pure init -"},
	{"version", "pure version"},
}

// BenchmarkCommands times each line once at each size. The URLs lie 20 to a host, on one nginx, and
// pvp goes to it directly. The store in "history" holds a run for every tenth URL.
func BenchmarkCommands(b *testing.B) {
	n := lab.StartSealed(b)
	lab.StartNginx(b, n)
	n.Resolver.SetDefault(netip.MustParseAddr(lab.NginxAddress))
	config := n.Config("", "") + fmt.Sprintf(
		"piepa: {pods: {absent: none}, bgp: {absent: none}, dns: {internal: [%q], external_absent: none}}\n",
		n.Resolver.Addr)
	shells := make([]*lab.Shell, len(commandSizes))
	for i, size := range commandSizes {
		shells[i] = lab.NewShell(b, config)
		writeInputs(b, shells[i].Dir, size)
		writeHistory(b, filepath.Join(shells[i].Dir, "history"), size/10)
		shells[i].Run(0, "sync")
	}
	for _, c := range commandLines {
		if c.name == "" {
			for _, sh := range shells {
				sh.Run(0, c.line)
			}
			continue
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			for i, sh := range shells {
				cost := measure(b, sh, "exec >/dev/null; "+c.line)
				b.ReportMetric(cost.wall, fmt.Sprint(commandSizes[i], "-s"))
				b.ReportMetric(cost.mib, fmt.Sprint(commandSizes[i], "-MiB"))
			}
		})
	}
}

// writeInputs writes the same URLs in every kind of source. In traffic, ten clients visit each.
func writeInputs(b *testing.B, dir string, size int) {
	create := func(name, head string) *bufio.Writer {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = file.Close() })
		w := bufio.NewWriter(file)
		_, _ = w.WriteString(head)
		return w
	}
	log, export, packets := create("access.log", ""), create("export.csv", "Time;Source IP;URL;Action\n"), create(
		"edge.pcap", "")
	list, top, scan := create("urls.txt", ""), create("top.csv", ""), create("scan.xml", `<nmaprun start="1792411200">`)
	har := create("session.har", `{"log":{"version":"1.2","entries":[`)
	pcap, random, now := lab.NewPcap(packets), rand.New(rand.NewPCG(5, 6)), time.Now().UTC()
	for i := range size {
		host, path := fmt.Sprintf("h%d.site.test", i%(size/20)), fmt.Sprintf("/aisle/%d/shelf?page=%d", i/(size/20),
			random.IntN(90))
		url := "https://" + host + path
		for visit := range 10 {
			client := fmt.Sprintf("10.2.%d.%d", visit, 1+random.IntN(250))
			fmt.Fprintf(log, "%d.000 5 %s TCP_MISS/200 900 GET %s - HIER_DIRECT/203.0.113.10 text/html\n", now.Unix(), client,
				url)
			fmt.Fprintf(export, "%s;%s;%s;Allow\n", now.Format("02.01.2006 15:04"), client, url)
			flow := lab.NewFlow(fmt.Sprint(client, ":", 1024+i%60000), "192.0.2.1:80")
			flow.Seq = random.Uint32()
			pcap.Add(flow.Send(fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, host))...)
		}
		fmt.Fprintln(list, url)
		fmt.Fprintf(top, "%d,name%d.test\n", i+1, i)
		fmt.Fprintf(
			scan,
			`<host><status state="up"/><address addr="198.%d.%d.%d" addrtype="ipv4"/><ports><port protocol="tcp" portid="443">`+
				`<state state="open"/><service name="https" tunnel="ssl"/></port></ports></host>`+"\n",
			18+i>>16,
			i>>8&255,
			i&255,
		)
		fmt.Fprintf(
			har,
			`%s{"startedDateTime":%q,"time":12,"request":{"method":"GET","url":%q,"headers":[{"name":"Cookie","value":"id=%x"},`+
				`{"name":"Accept","value":"text/html"}]},"response":{"status":200,"headers":[{"name":"Server","value":"nginx"}],`+
				`"content":{"mimeType":"text/html","text":%q}}}`,
			","[:min(i, 1)],
			now.Format(time.RFC3339),
			url,
			random.Uint64(),
			strings.Repeat(`<p><a href="/aisle/7">Garden tools</a></p>`, 25),
		)
	}
	_, _ = scan.WriteString("</nmaprun>\n")
	_, _ = har.WriteString("]}}\n")
	for _, w := range []*bufio.Writer{log, export, packets, list, top, scan, har} {
		if err := w.Flush(); err != nil {
			b.Fatal(err)
		}
	}
}

// writeHistory stores so many runs of one record each.
func writeHistory(b *testing.B, dir string, runs int) {
	s, now := store.New(dir), time.Now().UTC()
	for i := range runs {
		spool, err := record.NewSpool()
		if err == nil {
			err = spool.Add(&record.Record{URL: fmt.Sprintf("https://h%d.site.test/", i)})
		}
		if err == nil {
			step := record.Step{Stage: record.StageDiscover, Snapshot: spool.Digest(), Of: 1, At: now, Scope: "default"}
			err = s.Put(&store.Entry{At: now, Event: step.Stage, Scope: step.Scope, Operator: "cron", Output: step.Snapshot},
				store.Item{Snapshot: store.Snapshot{Step: step, Kind: store.KindRecords}, Content: spool})
		}
		if err != nil {
			b.Fatal(err)
		}
		spool.Close()
	}
}
