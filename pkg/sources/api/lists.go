package api

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// Lists holds where the top lists are downloaded from.
type Lists struct {
	Tranco   string `mapstructure:"tranco"`
	Umbrella string `mapstructure:"umbrella"`
	Majestic string `mapstructure:"majestic"`
}

// M365 is the service that publishes Microsoft 365's endpoints.
type M365 struct {
	URL      string `mapstructure:"url"`
	Instance string `mapstructure:"instance"`
	Tenant   string `mapstructure:"tenant"` // fills in the wildcards that stand for it
}

// Download fetches a list, perhaps packed, and says which one it is. An empty id means the newest.
type Download func(c *Client, ctx context.Context, id string) ([]byte, record.List, error)

// TrancoList downloads Tranco's list. It asks for the id first and downloads by that, so that
// the bytes and their provenance agree.
func (c *Client) TrancoList(ctx context.Context, id string) ([]byte, record.List, error) {
	path := "/api/lists/date/latest"
	if id != "" {
		path = "/api/lists/id/" + url.PathEscape(id)
	}
	about, err := c.json(ctx, get(join(c.Lists.Tranco, path)))
	list := record.List{ID: about.Get("list_id").Str, Date: about.Get("configuration.endDate").Str}
	if err != nil {
		return nil, list, err
	} else if list.ID == "" || !about.Get("available").Bool() {
		return nil, list, fault.Errorf("that list is not available from Tranco").
			WithHint("Check --list-id, or leave it out for the newest")
	}
	if list.Date == "" {
		list.Date = fmt.Sprintf("%.10s", about.Get("created_on").Str)
	}
	data, _, err := c.fetch(ctx, get(join(c.Lists.Tranco, "/download/"+url.PathEscape(list.ID)+"/1000000")))
	return data, list, err
}

// UmbrellaList downloads Cisco Umbrella's list.
func (c *Client) UmbrellaList(ctx context.Context, id string) ([]byte, record.List, error) {
	return c.downloadDaily(ctx, c.Lists.Umbrella, id)
}

// MajesticList downloads the Majestic Million.
func (c *Client) MajesticList(ctx context.Context, id string) ([]byte, record.List, error) {
	return c.downloadDaily(ctx, c.Lists.Majestic, id)
}

// downloadDaily downloads a list that has no id. Its date is the Last-Modified header, if there is one.
func (c *Client) downloadDaily(ctx context.Context, url, id string) (data []byte, list record.List, err error) {
	if id != "" {
		return nil, list, fault.Errorf("only Tranco's lists can be downloaded by id").WithHint("Leave out --list-id")
	}
	data, header, err := c.fetch(ctx, get(url))
	if modified, err := http.ParseTime(header.Get("Last-Modified")); err == nil {
		list.Date = modified.UTC().Format(time.DateOnly)
	}
	return data, list, err
}

// M365List downloads Microsoft 365's endpoints. They are in force until their next
// version, so their date is the download's.
func (c *Client) M365List(ctx context.Context, _ string) (data []byte, list record.List, err error) {
	guid := make([]byte, 16)
	_, _ = rand.Read(guid)
	requestID := fmt.Sprintf("%x-%x-%x-%x-%x", guid[:4], guid[4:6], guid[6:8], guid[8:10], guid[10:])
	params := url.Values{"ClientRequestId": {requestID}}
	instance := url.PathEscape(c.M365.Instance) + "?"
	version, err := c.json(ctx, get(join(c.M365.URL, "/version/"+instance+params.Encode())))
	if err != nil {
		return nil, list, err
	}
	if c.M365.Tenant != "" {
		params.Set("TenantName", c.M365.Tenant)
	}
	data, _, err = c.fetch(ctx, get(join(c.M365.URL, "/endpoints/"+instance+params.Encode())))
	return data, record.List{ID: version.Get("latest").Str, Date: c.run.Now.Format(time.DateOnly)}, err
}
