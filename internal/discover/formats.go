package discover

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sanitize"
	"pure.example/pure/pkg/sources/api"
	"pure.example/pure/pkg/sources/capture"
	"pure.example/pure/pkg/sources/lists"
	"pure.example/pure/pkg/sources/logs"
	"pure.example/pure/pkg/sources/nmap"
)

type readFunc func(context.Context, *discovery, io.Reader) error

// format is a kind of file that discover reads.
type format struct {
	name        string
	description string                 // what a file of it is read as
	sniff       func(head []byte) bool // nil if only --format selects it
	read        readFunc
	bulk        bool // too large to hash for the audit trail
	// binary formats are detected by their first binaryHead bytes, and read with no text decoding.
	binary bool
}

// binaryHead is short, since a live capture on a pipe may take its time.
const binaryHead = capture.SniffSize

// formats is tried in order, so the loosest signature comes last.
var formats = []format{
	{name: "pcap", description: "a packet capture", sniff: capture.Sniff, read: readCapture, bulk: true, binary: true},
	{name: "har", description: "a HAR file", sniff: sanitize.Sniff, read: readHAR},
	{name: "records", description: "pure's records", sniff: sniffRecords, read: readRecords},
	{name: "nmap", description: "an nmap scan", sniff: nmap.Sniff, read: readNmap},
	{name: "top-list", description: "a top list", sniff: lists.SniffTop, read: readTopFile("")},
	{name: "tranco", description: "Tranco's top list", read: readTopFile("tranco")},
	{name: "umbrella", description: "Umbrella's top list", read: readTopFile("umbrella")},
	{name: "majestic", description: "Majestic's top list", read: readTopFile("majestic")},
	{name: "m365", description: "Microsoft 365's endpoints", read: readTopFile("m365")},
	logFormat,
	{name: "list", description: "your own list", sniff: lists.Sniff, read: readList},
}

// logFormat also takes what no format matches: a firewall's first line can come late in a shared syslog.
var logFormat = format{name: "log", description: "a log", sniff: logs.Sniff, read: readLog, bulk: true}

func readLog(ctx context.Context, d *discovery, r io.Reader) error {
	o := d.env.Config.Logs
	o.Written = d.written
	o.Number, o.Ended = d.NewLog()
	o.InOrder, o.Understood = d.Explain, func(description string) { d.description = description }
	return logs.NewReader(o)(ctx, r, d.run, d.Add)
}

// curated holds the published lists by name, each with the config's key for its server.
var curated = map[string]struct {
	key      string
	download api.Download
}{
	"tranco":   {"api.lists.tranco", (*api.Client).TrancoList},
	"umbrella": {"api.lists.umbrella", (*api.Client).UmbrellaList},
	"majestic": {"api.lists.majestic", (*api.Client).MajesticList},
	"m365":     {"api.m365", (*api.Client).M365List},
}

// eventAPIs holds the APIs that give events, by their section of the config.
var eventAPIs = map[string]api.Events{
	"panos":    (*api.Client).PANOSEvents,
	"cortex":   (*api.Client).CortexEvents,
	"umbrella": (*api.Client).UmbrellaEvents,
	"scc":      (*api.Client).SCCEvents,
}

// CuratedNames lists the values of discover's --curated.
func CuratedNames() []string { return slices.Sorted(maps.Keys(curated)) }

// APINames lists the values of discover's --api.
func APINames() []string {
	names := slices.AppendSeq([]string{"panorama", "m365"}, maps.Keys(eventAPIs))
	slices.Sort(names)
	return names
}

// FormatNames lists the values of discover's --format.
func FormatNames() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// formatDetector returns a function that detects a file's format from its first bytes, unless name sets it.
func formatDetector(name string, o logs.Options) (func(head []byte, binary bool) format, error) {
	if name == "" {
		return func(head []byte, binary bool) format { return sniffFormat(head, binary, o) }, nil
	}
	for _, f := range formats {
		if strings.EqualFold(f.name, name) || f.name == "pcap" && strings.EqualFold(name, "pcapng") {
			return func([]byte, bool) format { return f }, nil
		}
	}
	return nil, fault.Usagef("no format is called %q", name).
		WithHint("Use one of %s, or leave --format out", strings.Join(FormatNames(), ", "))
}

// sniffFormat looks among the binary formats, or else among those of text.
func sniffFormat(head []byte, binary bool, o logs.Options) format {
	for _, f := range formats {
		if f.name == logFormat.name && !binary && len(o.Formats)+len(o.URLColumn) > 0 && o.Sniff(head) {
			return f
		}
		if f.binary == binary && f.sniff != nil && f.sniff(head) {
			return f
		}
	}
	return logFormat
}

func readNmap(ctx context.Context, d *discovery, r io.Reader) error {
	return nmap.Read(ctx, r, d.run, d.Add)
}

// readList treats a list as the operator's own only if --format says so, or if its lines do not
// repeat like traffic.
func readList(ctx context.Context, d *discovery, r io.Reader) error {
	if d.Format != "" {
		list, column, err := logs.OwnList(bufio.NewReaderSize(r, input.HeadSize), d.env.Config.Logs)
		if err != nil {
			return err
		}
		if column != "" {
			d.description += ", from the column " + column
		}
		return lists.Read(ctx, list, d.run, d.Add)
	}
	traffic, err := lists.ReadGuessing(ctx, r, d.run, d.Add)
	if traffic {
		d.description = "one client's traffic without dates, since its lines repeat like a log's; " +
			"export the clients and times too or, if the list is your own, pass --format list"
	}
	return err
}

// sniffRecords requires a key, or no unknown field. Other tools' JSON logs have a "url" too, and as
// records they would keep their user names and pass the anonymity rule.
func sniffRecords(head []byte) bool {
	for line := range bytes.Lines(head) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		if line[0] != '{' || !gjson.GetBytes(line, "url").Exists() {
			return false
		}
		var r record.Record
		return strings.HasPrefix(gjson.GetBytes(line, "key").Str, "http") ||
			json.Unmarshal(line, &r) == nil && len(r.Unknown) == 0
	}
	return false
}

func readRecords(ctx context.Context, d *discovery, in io.Reader) error {
	run := d.run
	reader, scopes := record.Reader{Now: run.Now}, pipe.ScopeCheck{Scope: run.Scope}
	for r, err := range reader.Read(ctx, in) {
		// The scope is checked here, since a merge keeps only one record's trail.
		if err == nil {
			err = scopes.Check(r)
		}
		if err == nil {
			d.found.Add(1)
			err = d.AddRecord(r)
		}
		if err != nil {
			return err
		}
	}
	for _, flag := range reader.Flags() {
		run.Flag(flag)
	}
	return nil
}
