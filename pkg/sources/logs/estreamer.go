package logs

import "pure.example/pure/pkg/sources"

// setFTD takes a field of a connection event that eStreamer gives as CEF or JSON.
func (p *parser) setFTD(key, value []byte, whole bool) {
	usable := p.takeURL(string(key) == "URL" || string(key) == "request", value, whole)
	if !usable {
		return
	}
	switch string(key) {
	case "FirstPacketSecond", "rt":
		p.at = p.timeOf(value)
	case "InitiatorIP", "src":
		p.address = value
	case "UserName", "suser":
		if number(value) == 0 { // CEF may have the user's number, which is 9999997 for all unknown ones
			p.user = value
		}
	case "ResponderPort", "dpt":
		p.port = value
	case "AC_RuleAction", "act":
		p.action = p.verdictOf(value)
	case "URL_Category":
		p.category = value
	case "URL_SI_Category", "DNS_SI_Category", "IP_ReputationSI_Category":
		p.threat = p.threat || !isPlaceholder(value)
	}
}

func (p *parser) ftdJSON() {
	connection := false
	var tls ftdHandshake
	p.members("", func(key, value []byte, whole bool) {
		connection = connection || string(key) == "EventType" && string(value) == "ConnectionEvent"
		p.setFTD(key, value, whole)
		if whole && hasPrefix(key, "SSL") {
			tls.set(key, value)
		}
	})
	p.firewall, p.handshake = sources.CiscoFTD, tls.outcome()
	if !connection {
		p.event = event{}
	}
}

func parseFTDCEF(p *parser, line []byte, at int) bool {
	if !p.eachCEF(line, at, "Cisco|Firepower", p.setFTD) {
		return false
	}
	if _, name, _, _ := cefHeader(line, at, "Cisco"); !hasPrefix(name, "CONNECTION") {
		p.event = event{}
	}
	p.timeFromHeader(line[:at])
	return true
}
