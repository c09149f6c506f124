package api

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fault"
)

// PANOS is a firewall's or Panorama's XML API.
type PANOS struct {
	URL      string   `mapstructure:"url"`
	Pin      string   `mapstructure:"pin"` // the SHA-256 of its certificate, checked in place of the chain
	KeyEnv   string   `mapstructure:"key_env"`
	KeyFile  string   `mapstructure:"key_file"`
	LogTypes []string `mapstructure:"log_types"` // url, decryption
	Timezone string   `mapstructure:"timezone"`  // the device's: its queries and logs have local time
}

const (
	panPage       = 5000 // the most entries that the device returns
	panTimeLayout = "2006/01/02 15:04:05"
	panDecrypted  = 0x01000000
)

// panEvent is an entry of the XML API, and a line of the logging service's JSON.
type panEvent struct {
	ID         string `xml:"logid,attr" json:"-"`
	Flags      string `xml:"flags" json:"-"`
	Received   string `xml:"receive_time" json:"-"`
	LogType    string `xml:"-" json:"LogType"`
	Subtype    string `xml:"-" json:"Subtype"`
	Time       string `xml:"time_generated" json:"TimeGenerated"`
	Address    string `xml:"src" json:"SourceAddress"`
	User       string `xml:"srcuser" json:"SourceUser"`
	App        string `xml:"app" json:"Application"`
	Repeats    string `xml:"repeatcnt" json:"RepeatCount"`
	Port       string `xml:"dport" json:"DestinationPort"`
	Action     string `xml:"action" json:"Action"`
	Category   string `xml:"category" json:"URLCategory"`
	Categories string `xml:"url_category_list" json:"URLCategoryList"`
	Method     string `xml:"http_method" json:"HTTPMethod"`
	Domain     string `xml:"-" json:"URLDomain"`
	URL        string `xml:"misc" json:"URL"`
	ServerName string `xml:"sni" json:"ServerNameIndication"`
	ErrorIndex string `xml:"err_index" json:"ErrorIndex,omitzero"`
	Error      string `xml:"error" json:"ErrorMessage,omitzero"`
	Chain      string `xml:"chain_status" json:"ChainStatus,omitzero"`
	ProxyType  string `xml:"proxy_type" json:"ProxyType,omitzero"`
	NameLength string `xml:"sni_len" json:"SNILength,omitzero"`
	Subject    string `xml:"cn" json:"CommonName,omitzero"`
	Decrypted  bool   `xml:"-" json:"IsDecrypted"`
}

func (e *panEvent) write(w io.Writer, logType string) error {
	e.LogType, e.Subtype = "THREAT", "url"
	if logType == "decryption" {
		e.LogType, e.Subtype = "DECRYPTION", ""
	}
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), e)
}

type panReply struct {
	Status   string   `xml:"status,attr"`
	Messages []string `xml:"msg>line"`
	Result   struct {
		Message struct {
			Text  string   `xml:",chardata"`
			Lines []string `xml:"line"`
		} `xml:"msg"`
		Job struct {
			ID     string `xml:",chardata"`
			Status string `xml:"status"`
		} `xml:"job"`
		Entries []panEvent `xml:"log>logs>entry"`
	} `xml:"result"`
}

// PANOSEvents writes the events of a firewall or Panorama.
func (c *Client) PANOSEvents(ctx context.Context, window Window, w io.Writer) error {
	key, err := c.readSecret("panos.key", c.PANOS.KeyEnv, c.PANOS.KeyFile)
	if err != nil {
		return err
	}
	if err := c.pin(c.PANOS.Pin); err != nil {
		return err
	}
	zone, err := time.LoadLocation(c.PANOS.Timezone)
	if err != nil {
		return fault.Usagef("api.panos.timezone: %w", err).WithHint("Name the device's zone, such as America/Sao_Paulo")
	}
	// Both ends are fixed and the oldest come first, so that new entries shift no page.
	query := fmt.Sprintf("(receive_time geq '%s') and (receive_time leq '%s')",
		window.From.In(zone).Format(panTimeLayout), window.To.Add(-time.Second).In(zone).Format(panTimeLayout))
	for _, logType := range c.PANOS.LogTypes {
		logType = strings.ToLower(logType)
		if logType != "url" && logType != "decryption" {
			return fault.Usagef("api.panos.log_types holds %q", logType).WithHint("Only url and decryption name sites")
		}
		if err := c.panLog(ctx, key, logType, query, zone, w); err != nil {
			return err
		}
	}
	return nil
}

// panLog writes the entries of one log that match query, page by page. zone is the device's.
func (c *Client) panLog(ctx context.Context, key, logType, query string, zone *time.Location, w io.Writer) error {
	var previous string
	for skip := 0; ; {
		entries, err := c.panQuery(ctx, key, url.Values{
			"type": {"log"}, "log-type": {logType}, "query": {query}, "dir": {"forward"},
			"nlogs": {strconv.Itoa(panPage)}, "skip": {strconv.Itoa(skip)},
		})
		switch {
		case err != nil, len(entries) == 0:
			return err
		case entries[0].ID != "" && entries[0].ID == previous:
			return errors.New("the device gave the same page twice")
		}
		skip, previous = skip+len(entries), entries[0].ID
		for _, e := range entries {
			flags, _ := strconv.ParseUint(e.Flags, 0, 64)
			e.Decrypted = flags&panDecrypted != 0
			if at, err := time.ParseInLocation(panTimeLayout, cmp.Or(e.Time, e.Received), zone); err == nil {
				e.Time = at.Format(time.RFC3339)
			}
			if err := e.write(w, logType); err != nil {
				return err
			}
		}
	}
}

// panQuery starts a job and waits for its entries.
func (c *Client) panQuery(ctx context.Context, key string, query url.Values) ([]panEvent, error) {
	reply, err := c.panCall(ctx, key, query)
	if err != nil {
		return nil, err
	}
	job := strings.TrimSpace(reply.Result.Job.ID)
	if job == "" {
		return nil, errors.New("the device started no job")
	}
	err = poll(ctx, func(ctx context.Context) (bool, error) {
		reply, err = c.panCall(ctx, key, url.Values{"type": {"log"}, "action": {"get"}, "job-id": {job}})
		return reply.Result.Job.Status == "FIN", err
	})
	return reply.Result.Entries, err
}

func (c *Client) panCall(ctx context.Context, key string, query url.Values) (reply panReply, err error) {
	body, _, err := c.fetch(ctx, request{
		method: http.MethodGet, url: join(strings.TrimSuffix(join(c.PANOS.URL, ""), "/api"), "/api/?"+query.Encode()),
		header: http.Header{"X-Pan-Key": {key}},
	})
	if err != nil {
		return reply, err
	}
	if xml.Unmarshal(body, &reply) != nil || reply.Status == "" {
		return reply, fault.Errorf("the reply is not the XML API's").WithHint("Check api.panos.url")
	}
	if reply.Status != "success" { // errors can come with 200
		return reply, fmt.Errorf("the device says: %.300s", strings.ReplaceAll(reply.message(), key, "[key]"))
	}
	return reply, nil
}

func (r *panReply) message() string {
	m := r.Result.Message
	lines := slices.Concat(r.Messages, m.Lines, []string{m.Text})
	return strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
}
