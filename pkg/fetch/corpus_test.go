//go:build corpus

package fetch

import (
	"encoding/csv"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
)

// saved returns a sample's answer. A bare body has no status.
func saved(file string) (status int, header http.Header, body string) {
	text, header := string(must(os.ReadFile(file))), http.Header{}
	switch filepath.Ext(file) {
	case ".json":
		data := gjson.Get(text, "data")
		for name, value := range data.Get("headers").Map() {
			header.Set(name, value.Str)
		}
		status, body = int(data.Get("status").Int()), "<title>"+html.EscapeString(data.Get("title").Str)+"</title>"
	case ".har":
		response := gjson.Get(text, "log.entries.0.response")
		for _, h := range response.Get("headers").Array() {
			header.Add(h.Get("name").Str, h.Get("value").Str)
		}
		status, body = int(response.Get("status").Int()), response.Get("content.text").Str
	default:
		header.Set("Content-Type", "text/html")
		body = text
	}
	for _, name := range []string{"Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection"} {
		header.Del(name)
	}
	return status, header, body
}

func TestCorpusPages(t *testing.T) {
	n := start(t)
	c := client(t, n, netpath.Options{}, long)
	reader := csv.NewReader(strings.NewReader(string(must(os.ReadFile(lab.Corpus(t, "pages", "labels.tsv"))))))
	reader.Comma = '\t'
	rows := must(reader.ReadAll())[1:]
	labels := map[record.PageKind][]string{
		"": {
			"ok",
			"not_found",
		}, record.PageChallenge: {"challenge"}, record.PageCaptcha: {"challenge"}, record.PageWAFBlock: {"waf_block"},
		record.PageFilterBlock: {"filter_block"}, record.PageProxyError: {"proxy_error"}, record.PageLogin: {"login"},
	}
	for _, row := range rows {
		file, label, vendor := row[0], row[1], row[2]
		status, header, body := saved(lab.Corpus(t, "pages", file))
		statuses := []int{status}
		if status == 0 && (label == "ok" || label == "login") {
			statuses = []int{200}
		} else if status == 0 {
			statuses = []int{200, 403, 503}
		}
		for _, status := range statuses {
			n.Origin.Handle("a.test", func(w http.ResponseWriter, _ *http.Request) {
				for name, values := range header {
					w.Header()[name] = values
				}
				w.WriteHeader(status)
				_, _ = w.Write([]byte(body))
			})
			res := get(t, c, n.Origin.URL("a.test", "/"+file))
			if res.Failure != nil || !slices.Contains(labels[res.Page.Kind], label) || vendor != "-" && res.Page.Name != vendor {
				t.Errorf("%s at %d: %+v %v, want %s %s", file, status, res.Page, res.Failure, label, vendor)
			}
		}
	}
	if len(rows) < 28 {
		t.Errorf("only %d samples", len(rows))
	}
}
