package vyos

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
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
	// A router's own table matters only for what its aggregates hide.
	if q.Witness || slices.ContainsFunc(view.Sources, func(s piepa.Source) bool { return s.Aggregate }) {
		held, err := r.table(ctx, show, false)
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
			peer.Sent, err = r.sentTo(ctx, show, peer)
			if err != nil {
				return err
			}
		}
		view.Peers = append(view.Peers, peer.Peer)
	}
	return nil
}

// table shows one table of routes. FRR prints nothing at all for a peer that is sent no route.
func (r *Router) table(ctx context.Context, command string, mayBeBlank bool) ([]netip.Prefix, error) {
	text, err := r.show(ctx, command)
	if err != nil || mayBeBlank && strings.TrimSpace(text) == "" {
		return nil, err
	}
	prefixes, err := parseTable(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read `show %s`: %w", command, err)
	}
	return prefixes, nil
}

// sentTo returns the routes that a peer is sent. A blank answer counts only if the summary agrees.
func (r *Router) sentTo(ctx context.Context, show string, peer summaryRow) ([]netip.Prefix, error) {
	command := show + " neighbors " + peer.Name + " advertised-routes"
	sent, err := r.table(ctx, command, true)
	if err != nil || len(sent) > 0 || peer.sent == 0 {
		return sent, err
	}
	// The last route may have gone since the summary was read.
	text, err := r.show(ctx, show+" summary")
	if err != nil {
		return nil, err
	}
	_, peers, err := parseSummary(text)
	if slices.ContainsFunc(peers, func(now summaryRow) bool { return now.Name == peer.Name && now.sent > 0 }) {
		return r.table(ctx, command, false)
	}
	return nil, err
}

// summaryRow is a peer, and the number of routes that it is sent. An older FRR does not print that.
type summaryRow struct {
	piepa.Peer
	sent int
}

// parseSummary gives no id for a family that has no neighbours.
func parseSummary(text string) (id string, peers []summaryRow, err error) {
	_, after, _ := strings.Cut(text, "BGP router identifier ")
	id, _, _ = strings.Cut(after, ",")
	_, rows, found := strings.Cut(after, "State/PfxRcd")
	if !found && strings.Contains(text, "No BGP neighbors found") {
		return "", nil, nil
	}
	header, rows, _ := strings.Cut(rows, "\n")
	rows, _, whole := strings.Cut(rows, "Total number")
	if !whole {
		return "", nil, fmt.Errorf("cannot read its BGP summary: %.80q", text)
	}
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
		up := notCount == nil || words[9] == "(Policy)" || words[9] == "NoNeg"
		row := summaryRow{Peer: piepa.Peer{Name: strings.TrimPrefix(words[0], "*"), Up: up}}
		if len(words) > 10 && strings.Contains(header, "PfxSnt") {
			row.sent, _ = strconv.Atoi(words[10]) // it is a word where a policy is missing
		}
		if !slices.Contains(words[9:], "(Admin)") {
			peers = append(peers, row)
		}
		words = nil
	}
	return id, peers, nil
}

var (
	tableHeader = regexp.MustCompile(`(?m)^( *)Network +Next Hop.*\n`)
	tableFooter = regexp.MustCompile(`(?m)^(?:Total number of prefixes|Displayed) +(\d+)`)
	// A row's status codes may touch its network, and "d" is a hexadecimal digit too.
	statusCodes = regexp.MustCompile(`^(?:[ *>=shirSRVINu]|d[ i])*`)
)

// maxShift is how far a network may stand from its header. FRR's releases differ in that, as do rows
// with an RPKI code. The next column is 17 further on.
const maxShift = 4

// parseTable reads the Network column, and fails unless it has found as many routes as the table counts.
func parseTable(text string) (prefixes []netip.Prefix, err error) {
	if _, after, found := strings.Cut(text, "Originating default network"); found {
		p, err := netip.ParsePrefix(append(strings.Fields(after), "")[0])
		if err != nil {
			p = netip.PrefixFrom(netip.IPv4Unspecified(), 0)
		}
		prefixes = append(prefixes, p)
	}
	header, footer := tableHeader.FindStringSubmatchIndex(text), tableFooter.FindStringSubmatchIndex(text)
	switch {
	case header != nil && footer != nil && header[1] <= footer[0]:
		rows, err := parseRows(text[header[1]:footer[0]], header[3]-header[2])
		if err != nil {
			return nil, err
		}
		prefixes = append(prefixes, rows...)
	case header != nil:
		return nil, errors.New("the table is cut short")
	case len(prefixes) == 0 && !strings.Contains(text, "No BGP prefixes"):
		return nil, fmt.Errorf("it is no table of routes: %.80q", text)
	}
	if footer != nil {
		total, err := strconv.Atoi(text[footer[2]:footer[3]])
		if err != nil || len(prefixes) < total {
			return nil, fmt.Errorf("the table counts %d routes, and %d were read", total, len(prefixes))
		}
	}
	return prefixes, nil
}

func parseRows(rows string, column int) (prefixes []netip.Prefix, err error) {
	for line := range strings.Lines(rows) {
		start := len(statusCodes.FindString(line))
		words := strings.Fields(line[start:])
		if len(words) == 0 || start > column+maxShift { // another path of the same prefix, or a wrapped row
			continue
		}
		p, valid := parseNetwork(words[0])
		if !valid || p != p.Masked() {
			return nil, fmt.Errorf("this row has no network: %.80q", line)
		}
		prefixes = append(prefixes, p)
	}
	return prefixes, nil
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
