package logs

import "bytes"

// isWrapperKey reports whether collectors put a record's fields in an object under this key.
func isWrapperKey(key []byte) bool {
	switch string(key) {
	case "_source", "result", "event", "message":
		return true
	}
	return false
}

// isEnvelopeKey reports whether collectors put the original line under this key.
func isEnvelopeKey(key []byte) bool {
	switch string(key) {
	case "message", "Message", "_raw", "original", "event.original", "event", "log", "full_message", "short_message",
		"SyslogMessage", "RawData", "rawmsg", "msg", "MESSAGE", "textPayload":
		return true
	}
	return false
}

// isEnvelopeTime reports whether collectors put their own time under this key.
func isEnvelopeTime(key []byte) bool {
	switch string(key) {
	case "@timestamp", "timestamp", "_time", "time", "TimeGenerated":
		return true
	}
	return false
}

// recogniseWrapped reads the original line that a collector has put in a field or a cell.
func (p *parser) recogniseWrapped(line []byte) bool {
	const maxEnvelopes = 2
	if p.envelopes == maxEnvelopes {
		return false
	}
	p.envelopes++
	defer func() { p.envelopes-- }()
	return p.recognise(p.unescapeTabs(trim(line)))
}

// lacksDate reports whether the event has no time, or one whose year was assumed.
func (p *parser) lacksDate() bool { return p.at == 0 || p.at == p.assumed }

// readEscaped reads a line in which rsyslog may have written tabs as #011, and joined records with #012.
func (p *parser) readEscaped(line []byte) {
	for from := 0; ; {
		at := bytes.Index(line[from:], []byte("#012"))
		if at < 0 {
			break
		}
		from += at + len("#012")
		if startsRecord(line[from:]) { // a line break inside a value ends nothing
			p.lines[p.parse(p.unescapeTabs(trim(line[:from])))]++
			line, from = line[from:], 0
		}
	}
	p.lines[p.parse(p.unescapeTabs(line))]++
}

// startsRecord reports whether b starts as a syslog header or a record does.
func startsRecord(b []byte) bool {
	_, prefix := octetCount(b)
	return prefix > 0 || hasPrefix(b, "<") && digits(b[1:]) > 0 || digits(b) >= 4 || hasPrefix(b, "1,") ||
		len(b) > 4 && b[3] == ' ' && monthOf(b) > 0 || hasPrefix(b, "CEF:") || hasPrefix(b, "LEEF:") ||
		hasPrefix(b, "{") || hasPrefix(b, "date=") || hasPrefix(b, "time=") || hasPrefix(b, "%")
}

func (p *parser) unescapeTabs(line []byte) []byte {
	if !contains(line, "#011") {
		return line
	}
	start := len(p.arena)
	for part := range bytes.SplitSeq(line, []byte("#011")) {
		p.arena = append(append(p.arena, part...), '\t')
	}
	return p.arena[start : len(p.arena)-1]
}

// parseQuotedPairs reads a record whose key=value pairs are the cells of a CSV row, as in FortiAnalyzer's
// downloads, or a whole line that a spreadsheet has put in quotes.
func (p *parser) parseQuotedPairs(line []byte) bool {
	if line[0] != '"' && !contains(line, `=""`) {
		return false
	}
	separator := byte(',')
	if at := bytes.IndexAny(line, ",;\t"); at >= 0 {
		separator = line[at]
	}
	cells, open := splitCells(nil, line, separator)
	start := len(p.arena)
	for _, c := range cells {
		if len(cells) > 1 && len(c.text) > 0 && (!startsWithKey(c.text) || !contains(c.text, "=")) {
			return false
		}
		if len(c.text) > 0 {
			p.arena = append(append(p.arena, bytes.ReplaceAll(c.text, []byte(`""`), []byte(`"`))...), ' ')
		}
	}
	return (len(cells) > 1 || !open) && p.recogniseWrapped(p.arena[start:])
}
