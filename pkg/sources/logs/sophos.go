package logs

import "cmp"

// parseSophos reads Sophos Firewall's pairs, whose values may be bare, empty, or bare with spaces.
func parseSophos(p *parser, line []byte, at int) bool {
	if !hasSuffix(line[:at], "log_type") || !contains(line[at:min(len(line), at+96)], " log_component=") {
		return false
	}
	var kind, component, date, clock, serverName []byte
	for fields := line; len(fields) > 0; {
		key, value, rest, whole := keyedField(fields, ' ')
		fields, whole = rest, whole && (len(rest) > 0 || hasSuffix(line, `"`) || string(key) != "domain")
		if string(key) == "url" && p.url == nil {
			p.url, p.urlCut = value, !whole
		} else if !whole || len(value) == 0 {
			continue
		}
		switch string(key) {
		case "log_type":
			first(&kind, value)
		case "log_component":
			first(&component, value)
		case "log_subtype":
			p.action = cmp.Or(p.action, actionOf(value))
		case "timestamp":
			p.at = p.timeOf(value)
		case "date":
			date = value
		case "time":
			clock = value
		case "domain":
			first(&p.host, value)
		case "sni":
			serverName = value
		case "dst_port":
			first(&p.port, value)
		case "src_ip":
			first(&p.address, value)
		case "user_name":
			first(&p.user, value)
		case "category", "http_category":
			first(&p.category, value)
			p.judge(value)
		}
	}
	if seconds, ok := clockTime(clock); ok && p.at == 0 && numericDate(date) != 0 {
		p.at = numericDate(date) + seconds
	}
	switch {
	case string(kind) == "Content Filtering" && string(component) == "HTTP":
	case string(kind) == "Anti-Virus" && hasPrefix(component, "HTTP"): // the web filter may have passed the same request
		p.threat = true
	case string(kind) == "SSL":
		p.url, p.host, p.scheme = nil, serverName, schemeHTTPS
		p.partial()
	default:
		p.event = event{}
	}
	return true
}
