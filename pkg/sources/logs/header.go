package logs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
)

// column is a column of a table that holds a field.
type column struct {
	meaning
	index int
	name  string
}

// header is the row of a table that names its columns.
type header struct {
	columns   []column
	vendor    *Vendor
	width     int
	separator byte
	elff      bool
	line      int // the header's line number
	end       int // the offset after the header
}

const (
	// maxTitle is how many lines of text may stand above a header.
	maxTitle = 20
	// elffHeader starts the line that names the fields of a W3C extended log.
	elffHeader = "#fields:"
)

func (h *header) has(fields ...field) bool {
	return slices.ContainsFunc(h.columns, func(c column) bool { return slices.Contains(fields, c.field) })
}

// names returns the names of the columns that hold these fields, in their order and the best first.
func (h *header) names(fields ...field) (names []string) {
	for _, f := range fields {
		for _, c := range h.columns {
			if c.field == f {
				names = append(names, c.name)
			}
		}
	}
	return names
}

func (h *header) split(cells []cell, line []byte) (_ []cell, open bool) {
	return splitCells(cells, line, h.separator)
}

// findHeader looks for the header among the first lines of a file.
func (p *parser) findHeader(head []byte) (h header, ok bool) {
	number, end, titles := 0, 0, 0
	scratch := parser{vendors: p.vendors, own: p.own}
	if !contains(head, "\n") {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	for line := range bytes.Lines(head) {
		number, end = number+1, end+len(line)
		if len(bytes.Trim(line, " \t\r\n,;\"")) == 0 {
			continue
		}
		titles++
		if titles > maxTitle || line[0] == '{' || scratch.recognise(trim(line)) {
			break
		}
		h, ok = p.headerOf(line)
		if ok {
			h.line, h.end = number, end
			return h, true
		}
	}
	return h, false
}

// headerOf reads a line as a header, with whichever separator makes it one.
func (p *parser) headerOf(line []byte) (h header, ok bool) {
	line = bytes.TrimPrefix(bytes.TrimRight(line, " \r\n"), []byte("\ufeff")) // joined files have several marks
	separators := ",;\t|"
	if matchesWord(line, elffHeader+"*") {
		line, separators, h.elff = bytes.TrimSpace(line[len(elffHeader):]), "\t ,", true
	}
	for _, separator := range []byte(separators) {
		h.separator = separator
		cells, _ := h.split(nil, line)
		if p.nameColumns(&h, cells) {
			return h, true
		}
	}
	return h, false
}

// isName reports whether a cell can be a header's. A log line or a row of data may hold a word such as "url" too.
func isName(c cell) bool {
	letters, numerals := 0, 0
	for _, b := range c.text {
		if isDigit(b) {
			numerals++
		} else if isWord(b) {
			letters++
		}
	}
	return !contains(c.text, "://") && !contains(c.text, "=") && (numerals <= 3 || letters > 0)
}

func allNames(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(c cell) bool { return !isName(c) })
}

func (p *parser) nameColumns(h *header, cells []cell) bool {
	if !allNames(cells) {
		return false
	}
	folded, named := make([]string, len(cells)), 0
	for i, c := range cells {
		folded[i] = fold(string(c.text))
		if folded[i] != "" {
			named++
		}
	}
	lacksChosen := slices.ContainsFunc(p.chosen[:], func(name string) bool {
		return name != "" && !slices.Contains(folded, fold(name))
	})
	if named < 2 || lacksChosen {
		return false
	}
	h.vendor, h.columns, h.width = ordinaryVendor(), nil, len(cells)
	for _, v := range slices.Backward(slices.Concat(p.own["table"], p.vendorsOf("table"))) {
		if slices.Contains(folded, fold(v.Signature)) {
			h.vendor = v
		}
	}
	names := h.vendor.names.withChosen(p.chosen)
	for i, c := range cells {
		if m := names[folded[i]]; m.field != fieldNone {
			h.columns = append(h.columns, column{m, i, string(bytes.TrimSpace(c.text))})
		}
	}
	slices.SortStableFunc(h.columns, func(a, b column) int { return int(a.rank) - int(b.rank) })
	h.dropMisleading(folded)
	return h.has(siteFields...) || h.has(fieldRaw)
}

func (h *header) drop(unwanted func(column) bool) { h.columns = slices.DeleteFunc(h.columns, unwanted) }

// dropMisleading leaves out the vague names where they cannot mean a site. In a SIEM's export
// "host" is the firewall and "source" a file, and PAN-OS has a "Domain" that is a number.
func (h *header) dropMisleading(folded []string) {
	drop := func(f field, vague ...string) {
		h.drop(func(c column) bool { return c.field == f && slices.Contains(vague, folded[c.index]) })
	}
	if slices.Contains(folded, "sourcetype") || h.has(fieldRaw) {
		drop(fieldVagueHost, "host")
		drop(fieldAddress, "source")
		drop(fieldPath, "path")
	}
	if h.has(fieldRaw) && !h.has(fieldURL) {
		drop(fieldVagueHost, "hostname")
	}
	if h.has(fieldURL) {
		drop(fieldVagueHost, "destination", "site", "query")
	}
	if h.has(fieldSubtype) {
		drop(fieldVagueHost, "domain")
		drop(fieldHost, "destinationhostname")
	}
}

// inspect settles by the first rows what the names leave open.
func (h *header) inspect(rows []byte) error {
	samples := map[int][][]byte{}
	for line := range bytes.FieldsFuncSeq(rows, func(r rune) bool { return r == '\n' || r == '\r' }) {
		cells, _ := h.split(nil, line)
		for _, c := range h.columns {
			var text []byte
			if c.index < len(cells) {
				text = bytes.TrimSpace(cells[c.index].text)
			}
			samples[c.index] = append(samples[c.index], text)
		}
	}
	some := func(c column, test func([]byte) bool) bool { return slices.ContainsFunc(samples[c.index], test) }
	filled := func(text []byte) bool { return !isPlaceholder(text) }
	// A status that is a number is HTTP's.
	h.drop(func(c column) bool {
		return c.field == fieldStatus && some(c, func(text []byte) bool { return number(text) > 0 })
	})
	var sure bool
	var vague []column
	for _, c := range h.columns {
		switch {
		case c.field == fieldURL && c.rank == rankChosen:
			sure = true
		case !slices.Contains(siteFields, c.field) || !some(c, isSiteName):
		case c.field == fieldVagueHost:
			vague = append(vague, c)
		default:
			sure = true
		}
	}
	completesPath := h.has(fieldPath) && !h.has(fieldHost) || slices.ContainsFunc(h.columns, func(c column) bool {
		return c.field == fieldURL && some(c, func(text []byte) bool { return hasPrefix(text, "/") })
	})
	if sure && !completesPath {
		h.drop(func(c column) bool { return c.field == fieldVagueHost })
		return nil
	} else if len(vague) == 0 {
		return nil
	}
	best := vague[0]
	for _, other := range vague[1:] {
		switch {
		case within(samples[best.index], samples[other.index]):
		case within(samples[other.index], samples[best.index]):
			best = other
		default:
			return fault.Errorf("the columns %q and %q can both be the sites", best.name, other.name).
				WithHint("Name the right one with --url-column")
		}
	}
	h.drop(func(c column) bool {
		// A "Request" or a "Resource" that holds no URL would keep the sites' column from being read.
		return c.field == fieldVagueHost && c != best || c.field == fieldURL && !completesPath && some(c, filled)
	})
	return nil
}

func isSiteName(text []byte) bool {
	host := text[:authorityEnd(text)]
	return contains(text, "://") || contains(host, ".") && !contains(host, " ") && !isAddress(host)
}

// within reports whether each of hosts is, or lies below, the domain in the same row.
func within(hosts, domains [][]byte) bool {
	for i, host := range hosts {
		if isSiteName(host) && isSiteName(domains[i]) && !bytes.Contains(bytes.ToLower(host), bytes.ToLower(domains[i])) {
			return false
		}
	}
	return true
}

// describe says which column was taken for what.
func (h *header) describe() string {
	kind := "a table"
	if h.elff {
		kind = "a W3C log"
	}
	if h.vendor.Name != "" {
		kind += " of " + h.vendor.Name
	}
	if lines := h.names(fieldRaw); len(lines) > 0 && !h.has(siteFields...) {
		return fmt.Sprintf("%s with log lines in %s", kind, quoted(lines))
	}
	return kind + ": " + describeRoles(h.names)
}

func quoted(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.40q", name)
	}
	return strings.Join(quoted, ", ")
}
