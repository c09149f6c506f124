// Package frr withdraws and announces the network and aggregate statements of FRR, through vtysh.
// It never saves the configuration, so no pause outlasts a restart.
package frr

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
)

// Router is one FRR.
type Router struct {
	command []string
	quote   bool
	timeout time.Duration
}

// New returns the router that the command leads to; by default, this machine's.
func New(o piepa.RouterOptions, timeout time.Duration) (piepa.Router, error) {
	r := &Router{o.Command, o.Quote, timeout}
	if len(r.command) == 0 {
		r.command = []string{"vtysh"}
	}
	// ssh joins its arguments, and the far shell splits them again.
	r.quote = r.quote || slices.ContainsFunc(r.command, func(word string) bool { return filepath.Base(word) == "ssh" })
	return r, nil
}

// statement is a line of the running config, with the two blocks that it is in.
type statement struct {
	Router string `json:"router"`
	Family string `json:"family"`
	Line   string `json:"line"`
}

const (
	wordNetwork   = "network"
	wordAggregate = "aggregate-address"
)

// parse returns the statements inside the persona prefixes.
func parse(config string, q piepa.Query) (sources []piepa.Source, err error) {
	var at statement
	found := false
	for line := range strings.Lines(config) {
		words := append(strings.Fields(line), "", "")
		text := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "router bgp "):
			at, found = statement{Router: text}, true
		case !strings.HasPrefix(line, " "):
			at = statement{}
		case words[0] == "address-family":
			at.Family = text
		case words[0] == "exit-address-family":
			at.Family = ""
		case at.Router != "" && strings.HasSuffix(at.Family, " unicast") &&
			(words[0] == wordNetwork || words[0] == wordAggregate):
			prefix, err := netip.ParsePrefix(words[1])
			if err != nil {
				return nil, fmt.Errorf("cannot read the statement %q", text)
			}
			if !q.Inside(prefix) {
				continue
			}
			s := piepa.Source{Key: prefix.String(), Prefix: prefix, Aggregate: words[0] == wordAggregate}
			if s.Aggregate {
				s.Key += "/aggregate"
			}
			if where := strings.Fields(at.Router); len(where) > 4 { // router bgp ASN vrf NAME
				s.Key = where[4] + "/" + s.Key
			}
			at.Line = text
			s.Data, err = json.Marshal(at)
			if err != nil {
				return nil, err
			}
			sources = append(sources, s)
		}
	}
	if !found {
		return nil, fault.Errorf("its running config has no `router bgp`").WithHint("Check that bgpd is running")
	}
	piepa.AggregatesLast(sources)
	return sources, nil
}

// statementOf accepts only what parse could have produced, so that an edited journal cannot run other
// commands.
func statementOf(s piepa.Source) (st statement, verb string, err error) {
	err = json.Unmarshal(s.Data, &st)
	words := append(strings.Fields(st.Line), "", "")
	if err != nil || !strings.HasPrefix(st.Router, "router bgp ") || !strings.HasPrefix(st.Family, "address-family ") ||
		words[0] != wordNetwork && words[0] != wordAggregate || words[1] != s.Prefix.String() ||
		strings.ContainsFunc(st.Router+st.Family+st.Line, unicode.IsControl) {
		return st, "", fmt.Errorf("the journal's statement for %s is damaged", s.Key)
	}
	return st, words[0], nil
}

// batchSize keeps one argument below the kernel's limit of 128 KiB.
const batchSize = 400

func (r *Router) configure(ctx context.Context, sources []piepa.Source, withdraw bool) error {
	commands := []string{"configure terminal"}
	var at statement
	for _, s := range sources {
		st, verb, err := statementOf(s)
		if err != nil {
			return err
		}
		if st.Router != at.Router || st.Family != at.Family {
			if at.Router != "" {
				commands = append(commands, "exit-address-family", "exit")
			}
			commands, at = append(commands, st.Router, st.Family), st
		}
		if withdraw {
			st.Line = "no " + verb + " " + s.Prefix.String()
		}
		commands = append(commands, st.Line)
	}
	_, err := r.vtysh(ctx, commands...)
	return err
}

// Withdraw implements piepa.Router.
func (r *Router) Withdraw(ctx context.Context, sources []piepa.Source) error {
	for some := range slices.Chunk(sources, batchSize) {
		if err := r.configure(ctx, some, true); err != nil {
			return err
		}
	}
	return nil
}

// Announce implements piepa.Router.
func (r *Router) Announce(ctx context.Context, sources []piepa.Source) (err error) {
	for some := range slices.Chunk(sources, batchSize) {
		err = errors.Join(err,
			piepa.SendBisecting(some, func(part []piepa.Source) error { return r.configure(ctx, part, false) }))
	}
	return err
}
