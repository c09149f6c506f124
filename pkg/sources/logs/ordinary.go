package logs

import "sync"

// The syntaxes in which an unknown vendor's records are read, as the summary names them.
const (
	syntaxJSON  = "JSON"
	syntaxCEF   = "CEF or LEEF"
	syntaxPairs = "key=value"
)

// ordinaryVendor stands for any vendor that uses the ordinary names.
var ordinaryVendor = sync.OnceValue(func() *Vendor { return &Vendor{names: ordinaryDictionary()} })

// ordinary returns the ordinary names, with those that the user has chosen.
func (p *parser) ordinary() *Vendor {
	if p.chosenNames == nil {
		p.chosenNames = &Vendor{names: ordinaryVendor().names.withChosen(p.chosen)}
	}
	return p.chosenNames
}

func parseOrdinaryCEF(p *parser, line []byte, at int) bool {
	if !isCEF(line, at) {
		return false
	}
	p.fields = p.fields[:0]
	p.splitCEF(line, at)
	return p.readOrdinary(syntaxCEF, line[:at])
}

func (p *parser) parseOrdinaryPairs(line []byte) bool {
	p.fields = p.fields[:0]
	header := p.splitPairs(line)
	return len(p.fields) > 1 && p.readNewLayout(syntaxPairs, header)
}

func (p *parser) readNewLayout(syntax string, header []byte) bool {
	read := p.readOrdinary(syntax, header)
	if read {
		p.rememberLayout(syntax)
	}
	return read
}

// readOrdinary fills the event from p.fields, and reports whether they are a gateway's record of a visit.
func (p *parser) readOrdinary(syntax string, header []byte) bool {
	keys := p.takeFields(p.ordinary())
	if !p.isVisit(syntax) {
		p.event = event{}
		return false
	}
	p.fillEvent()
	if len(p.url)+len(p.host) == 0 {
		return true
	}
	p.dateRecord(header)
	used := p.usedKeys(syntax)
	for f, text := range p.values.text {
		if text != nil && used[f] == "" {
			used[f] = string(p.fields[keys[f]].key)
		}
	}
	return true
}

// isVisit tells a gateway's record from the other programs' in a shared log, which have a "host" or a "url"
// too. It drops a host that nothing shows to be a site.
func (p *parser) isVisit(syntax string) bool {
	text := &p.values.text
	has := func(f field) bool { return text[f] != nil }
	isRequest := has(fieldMethod) || has(fieldQueryType) || hasPrefix(text[fieldURL], "/")
	if !isRequest || has(fieldRaw) {
		text[fieldVagueHost] = nil
	}
	port := number(text[fieldPort])
	if !isRequest && !has(fieldURL) && !has(fieldCategory) && port != 80 && port != 443 &&
		schemeOf(text[fieldProtocol]) == "" {
		text[fieldHost] = nil
	}
	hasClient := has(fieldUser) || has(fieldAddress)
	switch {
	case p.chosen[roleURL] != "":
		return has(fieldURL)
	case !has(fieldURL) && !has(fieldHost) && !has(fieldServerName) && !has(fieldQuestion) && !has(fieldVagueHost):
		return false
	case syntax == syntaxPairs:
		return hasClient && (isRequest || has(fieldAction) || has(fieldCategory))
	}
	return hasClient || has(fieldAction)
}
