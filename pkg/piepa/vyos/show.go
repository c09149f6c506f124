package vyos

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"pure.example/pure/pkg/piepa"
)

// readFamily reads FRR's text tables, which are all that the API gives. Show is the family's command.
func (r *Router) readFamily(ctx context.Context, show string, q piepa.Query, view *piepa.View) error {
	text, err := r.show(ctx, show+" summary")
	if err != nil {
		return err
	}
	id, peers, err := parseSummary(text)
	if err != nil || id == "" {
		return err
	}
	view.ID = id
	table := func(command string) ([]netip.Prefix, error) {
		text, err := r.show(ctx, command)
		if err != nil {
			return nil, err
		}
		prefixes, ok := parseTable(text)
		if !ok {
			return nil, fmt.Errorf("`show %s` gave no table of routes: %.80q", command, text)
		}
		return prefixes, nil
	}
	// A router's own table matters only for what its aggregates hide.
	if q.Witness || slices.ContainsFunc(view.Sources, func(s piepa.Source) bool { return s.Aggregate }) {
		held, err := table(show)
		view.Held = append(view.Held, held...)
		if err != nil || q.Witness {
			return err
		}
	}
	for _, peer := range peers {
		if slices.Contains(q.IgnorePeers, peer.Name) {
			continue
		}
		if peer.Up {
			peer.Sent, err = table(show + " neighbors " + peer.Name + " advertised-routes")
			if err != nil {
				return err
			}
		}
		view.Peers = append(view.Peers, peer)
	}
	return nil
}

// parseSummary gives no id for a family that has no neighbours.
func parseSummary(text string) (id string, peers []piepa.Peer, err error) {
	_, after, _ := strings.Cut(text, "BGP router identifier ")
	id, _, _ = strings.Cut(after, ",")
	_, rows, found := strings.Cut(after, "State/PfxRcd")
	if !found {
		if strings.TrimSpace(text) != "" && !strings.Contains(text, "No BGP neighbors found") {
			return "", nil, fmt.Errorf("cannot read its BGP summary: %.80q", text)
		}
		return "", nil, nil
	}
	_, rows, _ = strings.Cut(rows, "\n")
	rows, _, _ = strings.Cut(rows, "Total number")
	var words []string
	for line := range strings.Lines(rows) {
		words = append(words, strings.Fields(line)...)
		if len(words) <= 1 { // a long address has a line of its own
			continue
		}
		if len(words) < 10 {
			return "", nil, fmt.Errorf("cannot read its BGP summary: %.80q", line)
		}
		// The state's column holds a count for a peering that is up.
		_, notCount := strconv.Atoi(words[9])
		if !slices.Contains(words[9:], "(Admin)") {
			up := notCount == nil || words[9] == "(Policy)" || words[9] == "NoNeg"
			peers = append(peers, piepa.Peer{Name: strings.TrimPrefix(words[0], "*"), Up: up})
		}
		words = nil
	}
	return id, peers, nil
}

// parseTable reads the Network column. An empty table prints nothing at all.
func parseTable(text string) (prefixes []netip.Prefix, ok bool) {
	if _, after, found := strings.Cut(text, "Originating default network"); found {
		p, err := netip.ParsePrefix(append(strings.Fields(after), "")[0])
		if err != nil {
			p = netip.PrefixFrom(netip.IPv4Unspecified(), 0)
		}
		prefixes = append(prefixes, p)
	}
	head, rows, found := strings.Cut(text, "Network  ")
	if !found {
		return prefixes, strings.TrimSpace(text) == "" || strings.Contains(text, "No BGP prefixes") || len(prefixes) > 0
	}
	column := len(head) - strings.LastIndexByte(head, '\n') - 1
	_, rows, _ = strings.Cut(rows, "\n")
	for line := range strings.Lines(rows) {
		if strings.HasPrefix(line, "Total number") || strings.HasPrefix(line, "Displayed") {
			break
		}
		// An empty Network column marks another path of the same prefix.
		if len(line) <= column || strings.TrimSpace(line[column:column+1]) == "" {
			continue
		}
		p, valid := parseNetwork(strings.Fields(line[column:])[0])
		if !valid {
			return nil, false
		}
		prefixes = append(prefixes, p)
	}
	return prefixes, true
}

// parseNetwork also takes the older form that leaves out the length of a classful network.
func parseNetwork(word string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(word); err == nil && addr.Is4() {
		bits := [4]int{8, 8, 16, 24}[addr.As4()[0]>>6]
		if addr.IsUnspecified() {
			bits = 0
		}
		return netip.PrefixFrom(addr, bits), true
	}
	p, err := netip.ParsePrefix(word)
	return p, err == nil
}
