package discover

import (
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
	name  string
	sniff func(head []byte) bool // nil if only --format selects it
	read  readFunc
	bulk  bool // too large to hash for the audit trail
	// binary formats are detected by their first binaryHead bytes, and read with no text decoding.
	binary bool
}

// binaryHead is short, since a live capture on a pipe may take its time.
const binaryHead = capture.SniffSize

// formats is tried in order, so the loosest signature comes last.
var formats = []format{
	{name: "pcap", sniff: capture.Sniff, read: readCapture, bulk: true, binary: true},
	{name: "har", sniff: sanitize.Sniff, read: readHAR},
	{name: "records", sniff: sniffRecords, read: readRecords},
	{name: "nmap", sniff: nmap.Sniff, read: readNmap},
	{name: "top-list", sniff: lists.SniffTop, read: readTopFile("")},
	{name: "tranco", read: readTopFile("tranco")},
	{name: "umbrella", read: readTopFile("umbrella")},
	{name: "majestic", read: readTopFile("majestic")},
	{name: "m365", read: readTopFile("m365")},
	logFormat,
	{name: "list", sniff: lists.Sniff, read: readList},
}

// logFormat also takes what no format matches: a firewall's first line can come late in a shared syslog.
var logFormat = format{name: "log", sniff: logs.Sniff, read: readLog, bulk: true}

func readLog(ctx context.Context, d *discovery, r io.Reader) error {
	o := d.env.Config.Logs
	o.Written = d.written
	o.Number, o.Ended = d.NewLog()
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
func formatDetector(name string) (func(head []byte, binary bool) format, error) {
	if name == "" {
		return sniffFormat, nil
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
func sniffFormat(head []byte, binary bool) format {
	for _, f := range formats {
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
		return lists.Read(ctx, r, d.run, d.Add)
	}
	traffic, err := lists.ReadGuessing(ctx, r, d.run, d.Add)
	if traffic { // printed at once, since a refusal by the anonymity rule prints no notes
		d.env.Sayf("discover: a list's lines repeat like a log's, so it is read as one client's " +
			"traffic, without dates\nExport the clients and times too or, if the list is your own, pass --format list")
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
