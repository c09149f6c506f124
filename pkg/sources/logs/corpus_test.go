//go:build corpus

package logs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/normalize"
)

// unwanted lists the lines on which the oracle names a host and we give none.
var unwanted = map[string][]int{
	"cisco-ftd/connection": {4},                                                 // a single label that does not exist
	"cisco-ftd/dns":        {3, 6, 7, 8, 9, 10, 13, 15, 16, 17, 18, 19, 21},     // not A or AAAA, or NXDOMAIN
	"fortigate/utm":        {16},                                                // data-leak prevention
	"aws-route53/resolver": {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 21, 28, 31, 33, 34}, // NXDOMAIN, single labels, PTR
	"gcp-dns/queries":      {3, 4, 5, 7, 11, 12, 13, 14, 15, 16, 17, 18},        // not A or AAAA, or NXDOMAIN
	"suricata/eve-dns":     {3, 4, 7, 8, 23, 24},                                // answers, which repeat a question
}

func corpusFile(t *testing.T, name string) string {
	t.Helper()
	b, err := os.ReadFile(lab.Corpus(t, "logs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func TestCorpus(t *testing.T) {
	files, _ := filepath.Glob(lab.Corpus(t, "logs", "*", "*.log"))
	if len(files) == 0 {
		t.Fatal("no samples")
	}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file)) + "/" + strings.TrimSuffix(filepath.Base(file), ".log")
		without := unwanted[name]
		t.Run(name, func(t *testing.T) {
			text := corpusFile(t, name+".log")
			p := parser{now: now}
			rest, all := []byte(text), []string{}
			for _, row := range strings.Split(strings.TrimSuffix(corpusFile(t, name+".expected.tsv"), "\n"), "\n")[1:] {
				var line []byte
				for len(line) == 0 && len(rest) > 0 {
					line, rest, _ = nextRecord(rest, true)
				}
				cells := strings.Split(row, "\t")
				host, url, got := cells[1], cells[2], ""
				p.batch = nil
				p.parse(line)
				if len(p.batch) > 0 {
					got = string(p.batch[0].URL)
					all = append(all, got)
				}
				if slices.Contains(without, int(number([]byte(cells[0])))) {
					host, url = "", ""
				}
				if !agrees(got, host, url) {
					t.Errorf("line %s: got %q, want host %q, URL %q", cells[0], got, host, url)
				}
			}
			if len(trim(rest)) > 0 {
				t.Error("the file has more records than the oracle")
			}
			slices.Sort(all)
			if got, _, err := readURLs(t, text); err != nil || !slices.Equal(got, all) {
				t.Errorf("the whole file gives %q, %v; its lines give %q", got, err, all)
			}
			if !Sniff([]byte(text)) {
				t.Error("not told as a log")
			}
		})
	}
}

// agrees compares with the oracle, whose hosts have no port, and whose URLs may lack scheme and port.
func agrees(got, host, url string) bool {
	u, err := normalize.Parse(got)
	if err != nil {
		return got == "" && host == "" && url == ""
	}
	_, bare, _ := strings.Cut(got, "://")
	if url == "" {
		return u.Host == strings.ToLower(host) && u.RequestURI() == "/"
	}
	return got == url || bare == url || u.Port != "" && strings.HasSuffix(strings.Replace(got, ":"+u.Port, "", 1), url)
}
