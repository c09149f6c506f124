package logs

import (
	"bytes"

	"pure.example/pure/pkg/sources"
)

// The columns of Umbrella's CSV logs, from 0. They have no tag, so their shape tells them apart.
const (
	umbIdentity = 1

	umbProxyInternal    = 2
	umbProxyVerdict     = 6
	umbProxyURL         = 7
	umbProxyCategories  = 15
	umbProxyDisposition = 18
	umbProxyMethod      = 25

	umbDNSInternal   = 3
	umbDNSVerdict    = 5
	umbDNSType       = 6
	umbDNSCode       = 7
	umbDNSName       = 8
	umbDNSCategories = 9
)

// parseUmbrella reads a row that starts "2026-03-04 10:15:00",.
func parseUmbrella(p *parser, line []byte, at int) bool {
	stamp := bytes.Trim(line[:min(at, 22)], `"`)
	if at > 21 || len(stamp) != 19 || stamp[4] != '-' || stamp[10] != ' ' {
		return false
	}
	var f [umbProxyMethod + 1][]byte
	cut := len(f) // the column that the line's end cut
	for i, rest := 1, line[at+1:]; i < len(f); i++ {
		rest = bytes.TrimLeft(rest, " ")
		if len(rest) == 0 {
			break
		}
		var whole bool
		f[i], rest, whole = csvField(rest)
		if !whole {
			cut = i
		}
	}
	_, recordType, _ := bytes.Cut(f[umbDNSType], []byte("(")) // as in "28 (AAAA)"
	recordType, isDNS := bytes.CutSuffix(recordType, []byte(")"))
	switch {
	case isDNS && digits(f[umbDNSType]) > 0:
		p.address, p.action, p.category = f[umbDNSInternal], actionOf(f[umbDNSVerdict]), f[umbDNSCategories]
		if cut != umbDNSName {
			p.lookup(f[umbDNSName], recordType, f[umbDNSCode])
		}
	case actionOf(f[umbProxyVerdict]) != sources.ActionUnknown || string(f[umbProxyVerdict]) == "WARNED":
		p.address, p.action, p.category = f[umbProxyInternal], actionOf(f[umbProxyVerdict]), f[umbProxyCategories]
		p.threat = string(f[umbProxyDisposition]) == "Malicious" || string(f[umbProxyDisposition-1]) == "Malicious"
		p.method = f[umbProxyMethod]
		if contains(f[umbProxyURL], ".") {
			p.url, p.urlCut = p.unescape(f[umbProxyURL], '"', `"`), cut == umbProxyURL
		}
	default:
		return false
	}
	// An identity without an @ may name a whole network, so the address is preferred to it.
	if identity := f[umbIdentity]; contains(identity, "@") || len(p.address) == 0 {
		p.user = identity
	}
	p.at = p.timeIn(stamp)
	return true
}
