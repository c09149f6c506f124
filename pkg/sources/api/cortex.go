package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// Cortex is the query service of Cortex Data Lake, now Strata Logging Service.
type Cortex struct {
	URL              string `mapstructure:"url"`
	TokenURL         string `mapstructure:"token_url"`
	Instance         string `mapstructure:"instance"`
	ClientID         string `mapstructure:"client_id"`
	ClientSecretEnv  string `mapstructure:"client_secret_env"`
	ClientSecretFile string `mapstructure:"client_secret_file"`
	RefreshTokenEnv  string `mapstructure:"refresh_token_env"`
	RefreshTokenFile string `mapstructure:"refresh_token_file"`
}

// CortexEvents writes the events of the table firewall.url.
func (c *Client) CortexEvents(ctx context.Context, window Window, w io.Writer) error {
	o := c.Cortex
	if strings.ContainsAny(o.Instance, "`\\") {
		return fault.Usagef("api.cortex.instance is %q", o.Instance).WithHint("Give the instance's id")
	}
	session, err := c.cortexSession()
	if err != nil {
		return err
	}
	query, err := json.Marshal(map[string]any{"params": map[string]string{"query": fmt.Sprintf(
		"SELECT time_generated, source_ip, source_user, app, dest_port, action, url_category, url_category_list, "+
			"http_method, url_domain, uri FROM `%s` WHERE time_generated BETWEEN TIMESTAMP(%q) AND TIMESTAMP(%q)",
		strings.TrimPrefix(o.Instance+".firewall.url", "."),
		window.From.UTC().Format(time.DateTime), window.To.Add(-time.Second).UTC().Format(time.DateTime))}})
	if err != nil {
		return err
	}
	job, err := session.json(ctx, request{method: http.MethodPost, url: join(o.URL, "/query/v2/jobs"), body: query})
	if err != nil {
		return err
	}
	results := join(o.URL, "/query/v2/jobResults/"+url.PathEscape(job.Get("jobId").Str))
	params := url.Values{"resultFormat": {"valuesDictionary"}, "maxWait": {"2000"}, "pageSize": {"10000"}}
	for {
		page, err := cortexPage(ctx, session, results+"?"+params.Encode())
		if err != nil {
			return err
		}
		for _, row := range page.Get("result.data").Array() {
			if err := cortexEvent(row).write(w, "url"); err != nil {
				return err
			}
		}
		cursor := page.Get("pageCursor").Str
		if cursor == "" {
			return nil
		} else if cursor == params.Get("pageCursor") {
			return errors.New("the service gave the same page twice")
		}
		params.Set("pageCursor", cursor)
	}
}

func cortexPage(ctx context.Context, session *bearerSession, url string) (page gjson.Result, err error) {
	err = poll(ctx, func(ctx context.Context) (bool, error) {
		reply, err := session.json(ctx, get(url))
		switch state := reply.Get("state").Str; {
		case err != nil || state == "PENDING" || state == "RUNNING":
			return false, err
		case state != "DONE":
			return false, fmt.Errorf("the query ended as %.20q: %.300s", state, reply.Get("errors.0.message").Str)
		}
		page = reply.Get("page")
		return true, nil
	})
	return page, err
}

func cortexEvent(row gjson.Result) *panEvent {
	column := func(name string) string {
		if v := row.Get(name); !v.IsObject() {
			return v.String()
		}
		return row.Get(name + ".value").String()
	}
	e := &panEvent{
		Address: column("source_ip"), User: column("source_user"), App: column("app"), Port: column("dest_port"),
		Action: column("action"), Category: column("url_category"), Categories: column("url_category_list"),
		Method: column("http_method"), Domain: column("url_domain"), URL: column("uri"),
	}
	if at := row.Get("time_generated"); at.Int() > 0 {
		e.Time = time.UnixMicro(at.Int()).UTC().Format(time.RFC3339)
	}
	return e
}

func (c *Client) cortexSession() (*bearerSession, error) {
	o := c.Cortex
	clientSecret, err := c.readSecret("cortex.client_secret", o.ClientSecretEnv, o.ClientSecretFile)
	if err != nil {
		return nil, err
	}
	refresh, err := c.readSecret("cortex.refresh_token", o.RefreshTokenEnv, o.RefreshTokenFile)
	return &bearerSession{Client: c, login: func(ctx context.Context) (gjson.Result, error) {
		body, _ := json.Marshal(map[string]string{
			"client_id": o.ClientID, "client_secret": clientSecret, "refresh_token": refresh, "grant_type": "refresh_token",
		})
		header := http.Header{"Content-Type": {"application/json"}}
		reply, err := c.json(ctx, request{method: http.MethodPost, url: o.TokenURL, body: body, header: header})
		if _, refused := errors.AsType[*statusError](err); refused {
			return reply, fault.Errorf("%w", err).WithHint("If the tenant offers no refresh token for the query " +
				"service, have it forward its logs as CEF, LEEF or JSON, and read those")
		}
		next := reply.Get("refresh_token").Str
		if err != nil || next == "" || next == refresh {
			return reply, err
		}
		// The old token may stop working, so the new one must not be lost.
		refresh, c.secrets = next, append(c.secrets, next)
		if o.RefreshTokenFile != "" {
			return reply, platform.WriteState(o.RefreshTokenFile, []byte(next+"\n"))
		}
		c.run.Notef("Cortex replaced the refresh token, and a variable cannot keep the new one: " +
			"use api.cortex.refresh_token_file")
		return reply, nil
	}}, err
}
