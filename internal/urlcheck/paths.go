// Package urlcheck holds the commands check and ca, which need no config, CA file or earlier run.
package urlcheck

import (
	"context"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// maxURLs keeps the answer short, and the lifted address guard to what a person has typed.
const maxURLs = 20

// paths holds a client for each way to the typed URLs.
type paths struct {
	env      *env.Env
	records  []*record.Record
	firewall *fetch.Client
	direct   *fetch.Client // nil if no other way out is configured
}

func openPaths(ctx context.Context, e *env.Env, typed []string, timeout time.Duration) (*paths, error) {
	p := &paths{env: e}
	var err error
	p.records, err = parse(ctx, e, typed)
	if err != nil {
		return nil, err
	}
	dut := e.Config.DUT
	if !dut.Proxied() && dut.Interface == "" && platform.SystemProxy().IsSet() {
		dut.Proxy = netpath.SystemProxy
	}
	p.firewall, err = p.newClient(dut, timeout, false)
	if err != nil {
		return nil, err
	}
	p.direct, err = p.newClient(e.Config.Egress, timeout, true)
	if err != nil {
		return nil, err
	}
	if p.direct.Path.String() == p.firewall.Path.String() {
		p.direct = nil
	}
	return p, nil
}

func parse(ctx context.Context, e *env.Env, typed []string) (records []*record.Record, err error) {
	if len(typed) > maxURLs {
		return nil, fault.Usagef("%d URLs are more than the %d that check takes", len(typed), maxURLs).
			WithHint("For a list, use: pure pvi FILE | pure pvp")
	}
	for i, text := range typed {
		read, err := collect(record.Read(ctx, strings.NewReader(text), e.Now()))
		if err != nil || len(read) != 1 || strings.HasPrefix(strings.TrimSpace(text), "{") {
			return nil, fault.Usagef("argument %d is not a URL or a host name", i+1).
				WithHint("Write it as in a browser, such as https://example.com/; for a file, use: pure pvi FILE | pure pvp")
		}
		if u, err := normalize.Parse(read[0].URL); err == nil {
			clean, _ := e.Rules.Clean(u, false)
			read[0].SetURL(clean)
		}
		records = append(records, read[0])
	}
	return records, nil
}

func (p *paths) newClient(o netpath.Options, timeout time.Duration, baseline bool) (*fetch.Client, error) {
	client, err := p.env.NewClient(o, timeout, baseline)
	if err != nil {
		return nil, err
	}
	var hosts []string
	for _, r := range p.records {
		// The proxy of a clean way out would take an internal name to an external resolver.
		if !baseline || !o.Proxied() || !p.env.Rules.Internal(r.Host) {
			hosts = append(hosts, r.Host)
		}
	}
	client.Path = client.Path.WithOwnHosts(o.Resolver, hosts)
	return client, nil
}

func (p *paths) close() {
	p.firewall.Close()
	if p.direct != nil {
		p.direct.Close()
	}
}

// urls returns what the operator typed, as whole URLs without secrets.
func (p *paths) urls() []string {
	var urls []string
	for _, r := range p.records {
		urls = append(urls, r.URL)
	}
	return urls
}
