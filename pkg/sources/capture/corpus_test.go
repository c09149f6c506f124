//go:build corpus

package capture

import (
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
)

// beyondTshark holds the names in hellos that were not captured to their end, which tshark needs.
var beyondTshark = map[string][]string{
	"tls-missing-segment": {"sni https://r1---sn-5f5nxgvh5o-hjul.googlevideo.com/"},
	"made-snaplen-256":    {"sni https://four.example.com/", "sni https://six.example.com/"},
}

// notWanted holds tshark's rows that are no visit to a website.
var notWanted = map[string]string{
	"quic\tserver4:443\t443\t":                                 "no host name",
	"tls\tsecure.newegg.com\t80\t":                             "the proxy's port; its CONNECT is the visit",
	"tls\ttunnel.example.com\t3128\t":                          "the same",
	"dns\t2.69.168.192.in-addr.arpa\t53\t":                     "PTR",
	"dns\t2.97.252.173.in-addr.arpa\t53\t":                     "PTR",
	"dns\ttxtpadding_323.n1.netalyzr.icsi.berkeley.edu\t53\t":  "TXT",
	"dns\ttxtpadding_3230.n1.netalyzr.icsi.berkeley.edu\t53\t": "TXT",
	"dns\twww.gleeble.org\t53\t":                               "ANY",
	"dns\twww.xkcd.com.sp.local\t53\t":                         "the answer is NXDOMAIN",
}

// wanted turns a row of tshark's into evidence and a URL.
func wanted(row string) string {
	f := strings.Split(row, "\t")
	kind, authority, target := f[0], net.JoinHostPort(f[1], f[2]), f[3]
	switch {
	case kind == "dns":
		return "dns https://" + f[1] + "/"
	case kind != "http":
		return "sni https://" + strings.TrimSuffix(authority, ":443") + "/"
	case target[0] == '/':
		return "url http://" + strings.TrimSuffix(authority, ":80") + target
	case strings.Contains(target, "://"):
		return "url http" + target[len("http"):]
	}
	return "sni https://" + strings.TrimSuffix(target, ":443") + "/"
}

// TestCorpus wants exactly what tshark finds, before redaction.
func TestCorpus(t *testing.T) {
	paths, _ := filepath.Glob(lab.Corpus(t, "pcap", "*.pcap*"))
	if len(paths) < 54 {
		t.Fatalf("found %d captures", len(paths))
	}
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		t.Run(name, func(t *testing.T) {
			rows, err := os.ReadFile(filepath.Join(filepath.Dir(path), name+".expected.tsv"))
			if err != nil {
				t.Fatal(err)
			}
			want := slices.Clone(beyondTshark[name])
			for row := range strings.Lines(string(rows)) {
				row = strings.TrimSuffix(row, "\n")
				if notWanted[row] == "" {
					want = append(want, wanted(row))
				}
			}
			var got result
			if err := input.Each([]string{path}, nil,
				func(f *input.File) error { got = readFrom(f); return got.err }); err != nil {
				t.Fatal(err)
			}
			t.Log(got.Counts)
			for _, w := range want {
				if got.hits[w] == 0 {
					t.Errorf("missing: %s", w)
				}
			}
			for _, seen := range slices.Sorted(maps.Keys(got.hits)) {
				if !slices.Contains(want, seen) {
					t.Errorf("not on the wire: %s", seen)
				}
				// Each of these holds one visit to each site, however often its packets come.
				if (strings.HasPrefix(name, "made-") || strings.Contains(name, "quic")) && got.hits[seen] != 1 {
					t.Errorf("%s counts %d times", seen, got.hits[seen])
				}
				host := strings.Split(seen, "/")[2]
				if marked := got.marked(host); marked != (host == "cloudflare-ech.com") {
					t.Errorf("%s: marked as a cover name: %v", host, marked)
				}
			}
			if cut := got.Counts["captures cut short"] == 1; cut != (name == "made-cut-short") ||
				slices.Contains(got.Flags, FlagLost) {
				t.Errorf("counts %v, flags %v", got.Counts, got.Flags)
			}
			if got.last.Source != record.SourcePcap && len(got.hits) > 0 {
				t.Errorf("the source is %q", got.last.Source)
			}
		})
	}
}
