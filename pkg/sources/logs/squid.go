package logs

import (
	"bytes"

	"pure.example/pure/pkg/sources"
)

// words fills into with the first words of line, and reports whether there were that many.
func words(line []byte, into [][]byte) bool {
	at := 0
	for i := range into {
		for at < len(line) && line[at] == ' ' {
			at++
		}
		end := find(line, at, ' ')
		into[i], at = line[at:end], end
		if len(into[i]) == 0 {
			return false
		}
	}
	return true
}

// parseSquid reads "epoch.ms elapsed client RESULT/status bytes METHOD URL user …".
func parseSquid(p *parser, line []byte, at int) bool {
	if at < 10 || digits(line[at-10:]) != 10 || wordBefore(line, at) != at-10 || digits(line[at+1:]) != 3 {
		return false
	}
	var f [8][]byte
	whole := words(line[at-10:], f[:])
	result, status, ok := bytes.Cut(f[3], []byte("/"))
	if !ok || len(status) != 3 || digits(f[1]) == 0 || f[5] == nil {
		return false
	}
	// Cisco's appliance writes Squid's fields, and then its own verdicts in angle brackets.
	isCisco := bytes.IndexByte(line[at:], '<') >= 0 && p.parseVendorText(line)
	if isCisco {
		return true
	}
	p.at, p.address, p.method, p.url, p.urlCut, p.user = epoch(f[0]), f[2], f[5], f[6], !whole, f[7]
	p.noteVendor("Squid")
	p.squidResult(result, status)
	return true
}

// parseSquidCommon reads `client - user [04/Mar/2026:10:15:00 +0000] "METHOD URL HTTP/1.1" status … RESULT:HIERARCHY`.
func parseSquidCommon(p *parser, line []byte, at int) bool {
	const stamp = len("[04/Mar/2026:10:15:00 +0000]")
	rest := line[at:]
	if len(rest) < stamp || rest[3] != '/' || rest[7] != '/' || rest[12] != ':' || !hasPrefix(rest[stamp-1:], `] "`) {
		return false
	}
	var request [4][]byte
	whole := words(rest[stamp+2:], request[:])
	if before := bytes.Fields(line[:at]); len(before) >= 3 {
		p.address, p.user = before[len(before)-3], before[len(before)-1]
	}
	if clock, ok := clockTime(rest[13:]); ok {
		if date := midnight(number(rest[8:12]), monthOf(rest[4:7]), number(rest[1:3])); date != 0 {
			p.at = date + clock - zone(rest[22:])
		}
	}
	p.method, p.url, p.urlCut = request[0], request[1], !whole
	p.squidResult(line[bytes.LastIndexByte(line, ' ')+1:], request[3])
	return true
}

func (p *parser) squidResult(result, status []byte) {
	switch {
	case !contains(p.url, "://") && string(p.method) != "CONNECT": // "error:…", or a web server's own log
		p.event = event{}
	case string(status) == "407":
	case contains(result, "DENIED"):
		p.action = sources.ActionBlocked
	case hasPrefix(result, "TCP_"): // a bumped CONNECT is NONE: its requests are judged later
		p.action = sources.ActionAllowed
	}
}
