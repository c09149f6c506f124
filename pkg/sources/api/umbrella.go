package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"
	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
)

// Umbrella is the reporting API of Cisco Umbrella and Secure Access.
type Umbrella struct {
	URL        string   `mapstructure:"url"`
	KeyEnv     string   `mapstructure:"key_env"`
	KeyFile    string   `mapstructure:"key_file"`
	SecretEnv  string   `mapstructure:"secret_env"`
	SecretFile string   `mapstructure:"secret_file"`
	Activity   []string `mapstructure:"activity"` // proxy, dns
}

const (
	umbrellaPage = 5000
	// umbrellaMaxOffset is about the largest offset that the API accepts.
	umbrellaMaxOffset = 10000
	umbrellaMaxWindow = 30 * 24 * time.Hour
)

// isUmbrellaRegion reports whether a redirect leads to one of the vendor's regional servers, which need the token.
func isUmbrellaRegion(u *url.URL) bool {
	return u.Scheme == "https" &&
		(strings.HasSuffix(u.Host, ".umbrella.com") || strings.HasSuffix(u.Host, ".sse.cisco.com"))
}

// UmbrellaEvents writes the events of the activity reports.
func (c *Client) UmbrellaEvents(ctx context.Context, window Window, w io.Writer) error {
	o := c.Umbrella
	key, errKey := c.readSecret("umbrella.key", o.KeyEnv, o.KeyFile)
	secret, errSecret := c.readSecret("umbrella.secret", o.SecretEnv, o.SecretFile)
	if err := errors.Join(errKey, errSecret); err != nil {
		return err
	}
	session := &bearerSession{Client: c, login: func(ctx context.Context) (gjson.Result, error) {
		return c.json(ctx, request{
			method: http.MethodPost, url: join(o.URL, "/auth/v2/token"), body: []byte("grant_type=client_credentials"),
			header: http.Header{
				"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(key+":"+secret))},
				"Content-Type":  {"application/x-www-form-urlencoded"},
			},
		})
	}}
	for _, kind := range o.Activity {
		kind = strings.ToLower(kind)
		if kind != "proxy" && kind != "dns" {
			return fault.Usagef("api.umbrella.activity holds %q", kind).WithHint("Only proxy and dns name sites")
		}
		if err := (umbrellaReport{session, kind, w}).read(ctx, window); err != nil {
			return err
		}
	}
	return nil
}

type umbrellaReport struct {
	*bearerSession
	kind string
	w    io.Writer
}

// read halves a window until each part fits a page, since the order within a second is not
// stable and pages can overlap or miss.
func (r umbrellaReport) read(ctx context.Context, window Window) error {
	length := window.To.Sub(window.From)
	var events []gjson.Result
	for length <= umbrellaMaxWindow && (len(events) < umbrellaPage || length <= time.Second) {
		page, err := r.page(ctx, window, len(events))
		if err != nil {
			return err
		}
		// Only an empty page is the end: the server may give less than was asked for.
		events = append(events, page...)
		if len(page) == 0 {
			return r.write(events, window)
		} else if len(events) >= umbrellaMaxOffset {
			r.run.Count("seconds with more events than the API gives", 1)
			return r.write(events, window)
		}
	}
	middle := window.From.Add(length / 2).Truncate(time.Millisecond)
	if err := r.read(ctx, Window{window.From, middle}); err != nil {
		return err
	}
	return r.read(ctx, Window{middle, window.To})
}

func (r umbrellaReport) page(ctx context.Context, window Window, offset int) ([]gjson.Result, error) {
	path := fmt.Sprintf("/reports/v2/activity/%s?from=%d&to=%d&limit=%d&offset=%d",
		r.kind, window.From.UnixMilli(), window.To.UnixMilli(), umbrellaPage, offset)
	req := request{method: http.MethodGet, url: join(r.Umbrella.URL, path), header: http.Header{}}
	req.follows = isUmbrellaRegion
	reply, err := r.json(ctx, req)
	if target := reply.Get("data.redirect").Str; target != "" { // Secure Access redirects in the body
		from, _ := url.Parse(req.url)
		to, parseErr := from.Parse(target)
		if parseErr != nil {
			return nil, errors.New("the reply redirects to no URL")
		}
		req, err = req.redirected(from, to)
		if err == nil {
			reply, err = r.json(ctx, req)
		}
	}
	if err == nil && !reply.Get("data").IsArray() {
		err = fault.Errorf("the reply holds no list of events").WithHint("Check api.umbrella.url")
	}
	return reply.Get("data").Array(), err
}

// write writes the events in the columns of the vendor's CSV logs.
func (r umbrellaReport) write(events []gjson.Result, window Window) error {
	quoting := strings.NewReplacer(`"`, `""`, "\n", " ", "\r", " ")
	for _, e := range events {
		at := time.UnixMilli(e.Get("timestamp").Int())
		if at.Before(window.From) || !at.Before(window.To) {
			continue // it belongs to the neighbouring window
		}
		get := func(path string) string { return e.Get(path).String() }
		var labels []string
		for _, label := range e.Get("categories.#.label").Array() {
			labels = append(labels, label.Str)
		}
		when, identity, categories := at.UTC().Format(time.DateTime), get("identities.0.label"), strings.Join(labels, ",")
		verdict := "Allowed"
		if strings.EqualFold(get("verdict"), "blocked") {
			verdict = "Blocked"
		}
		var row []string
		if r.kind == "dns" {
			row = []string{
				when, identity, identity, get("internalip"), get("externalip"), verdict, dnsType(get("querytype")),
				dnsCode(get("returncode")), strings.TrimSuffix(get("domain"), ".") + ".", categories,
			}
		} else {
			row = []string{
				0: when, 1: identity, 2: get("internalip"), 3: get("externalip"), 6: strings.ToUpper(verdict),
				7: get("url"), 10: get("statuscode"), 15: categories, 25: get("requestmethod"),
			}
		}
		for i, cell := range row {
			row[i] = `"` + quoting.Replace(cell) + `"`
		}
		if _, err := io.WriteString(r.w, strings.Join(row, ",")+"\n"); err != nil {
			return err
		}
	}
	return nil
}

func dnsType(name string) string {
	return fmt.Sprintf("%d (%s)", dns.StringToType[name], name)
}

func dnsCode(code string) string {
	if n, err := strconv.Atoi(code); err == nil {
		return dns.RcodeToString[n]
	}
	return cmp.Or(code, "NOERROR")
}
