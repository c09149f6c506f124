package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
)

// SCC is Cisco Security Cloud Control. It has no known query for events, only the reports that
// somebody ran on its Event Logging page.
type SCC struct {
	URL       string `mapstructure:"url"`
	TokenEnv  string `mapstructure:"token_env"`
	TokenFile string `mapstructure:"token_file"`
	Report    string `mapstructure:"report"` // its name or id; optional where there is only one
}

const (
	sccPage    = 50
	sccReports = 10000
)

// sccReport is a saved report. Cisco does not publish the names of its fields, so they are guessed.
type sccReport struct{ name, id, download string }

// SCCEvents writes one saved report, a CSV export that has a window of its own.
func (c *Client) SCCEvents(ctx context.Context, _ Window, w io.Writer) error {
	reports, err := c.sccList(ctx)
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(slices.Clone(reports), func(r sccReport) bool {
		return c.SCC.Report != "" && !strings.EqualFold(r.name, c.SCC.Report) && r.id != c.SCC.Report
	})
	switch {
	case len(reports) == 0:
		return fault.Errorf("there is no report").
			WithHint("Run a search on the console's Event Logging page, and save it as a report")
	case len(wanted) != 1:
		var list string
		for _, r := range reports {
			list += "\n" + strings.TrimSpace(r.name+"  "+r.id)
		}
		return fault.Errorf("%d of the %d reports match", len(wanted), len(reports)).
			WithHint("Name one of these with --report:%s", list)
	case wanted[0].download == "":
		return fault.Errorf("the report has no download link").
			WithHint("It may still be running; else download it from the console and give pure the file")
	}
	// The link is presigned, so it gets no token.
	resp, err := c.open(ctx, get(wanted[0].download))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(w, resp.Body)
	return err
}

func (c *Client) sccList(ctx context.Context) (reports []sccReport, err error) {
	token, err := c.readSecret("scc.token", c.SCC.TokenEnv, c.SCC.TokenFile)
	for err == nil && len(reports) < sccReports {
		var page gjson.Result
		page, err = c.json(ctx, request{
			method: http.MethodGet, header: http.Header{"Authorization": {"Bearer " + token}},
			url: join(c.SCC.URL, fmt.Sprintf("/v1/events/reports?limit=%d&offset=%d", sccPage, len(reports))),
		})
		items := page.Get("items").Array()
		for _, item := range items {
			id := cmp.Or(item.Get("uid").String(), item.Get("id").String())
			reports = append(reports, sccReport{item.Get("name").Str, id, sccLink(item)})
		}
		if count := page.Get("count"); len(items) == 0 || count.Exists() && int64(len(reports)) >= count.Int() {
			break
		}
	}
	return reports, err
}

// sccLink returns the item's URL, preferring one whose field is named like a download.
func sccLink(item gjson.Result) (link string) {
	for key, value := range item.ForEach {
		found := value.Str
		if value.IsObject() {
			found = sccLink(value)
		}
		if key := strings.ToLower(key.Str); strings.HasPrefix(found, "http") && strings.Contains(found, "://") &&
			(link == "" || strings.Contains(key, "download") || strings.Contains(key, "signed")) {
			link = found
		}
	}
	return link
}
