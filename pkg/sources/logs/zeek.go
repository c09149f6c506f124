package logs

import "bytes"

const zeekHeader = "#fields\t"

// zeekRecord is what the http, ssl, quic and dns logs need beyond the event.
type zeekRecord struct{ serverName, query, queryType, code []byte }

func (z *zeekRecord) set(p *parser, key, value []byte, whole bool) {
	usable := p.takeURL(string(key) == "uri", value, whole)
	if !usable {
		return
	}
	switch string(key) {
	case "ts":
		p.at = p.timeOf(value)
	case "id.orig_h", "id_orig_h":
		p.address = value
	case "id.resp_p", "id_resp_p":
		p.port = value
	case "method":
		p.method = value
	case "host":
		p.host = value
	case "server_name":
		z.serverName = value
	case "query":
		z.query = value
	case "qtype_name":
		z.queryType = value
	case "rcode_name":
		z.code = value
	}
}

func (z *zeekRecord) finish(p *parser) {
	switch {
	case z.query != nil:
		p.lookup(z.query, z.queryType, z.code)
	case z.serverName != nil:
		p.url, p.host, p.scheme = nil, z.serverName, schemeHTTPS
	case p.method == nil: // other logs have a host too
		p.url, p.host = nil, nil
	default:
		p.url, p.scheme = unescapeHex(p.url), schemeHTTP
	}
}

func (p *parser) zeekJSON() {
	var z zeekRecord
	p.members("", func(key, value []byte, whole bool) { z.set(p, key, value, whole) })
	z.finish(p)
}

// parseZeekHeader takes the lines that start with #. Joined files have several headers.
func parseZeekHeader(p *parser, line []byte, at int) bool {
	if at != 0 {
		return false
	}
	if hasPrefix(line, zeekHeader) {
		p.zeekFields = zeekFields(line)
	}
	switch string(line[1 : 1+min(find(line[1:], 0, '\t'), find(line[1:], 0, ' '))]) {
	case "separator", "set_separator", "empty_field", "unset_field", "path", "open", "fields", "types", "close":
		return contains(line, "\t") || contains(line, `\x09`)
	}
	return false
}

func zeekFields(header []byte) [][]byte {
	return bytes.Split(bytes.Clone(trim(header[len(zeekHeader):])), []byte("\t"))
}

// parseZeekRow reads a line that has the columns of the last header.
func parseZeekRow(p *parser, line []byte, at int) bool {
	if p.zeekFields == nil || at != find(line, 0, '\t') || bytes.Count(line, []byte("\t")) != len(p.zeekFields)-1 {
		return false
	}
	var z zeekRecord
	for _, key := range p.zeekFields {
		end := find(line, 0, '\t')
		if value := line[:end]; string(value) != "-" && string(value) != "(empty)" {
			z.set(p, key, value, true)
		}
		line = line[min(end+1, len(line)):]
	}
	z.finish(p)
	return true
}

// unescapeHex writes Zeek's \xNN as a URL's %NN.
func unescapeHex(url []byte) []byte {
	if !contains(url, `\x`) {
		return url
	}
	return bytes.ReplaceAll(url, []byte(`\x`), []byte("%"))
}
