package logs

import (
	"bytes"

	"pure.example/pure/pkg/sources"
)

// route53 reads Route 53 Resolver's query log.
func (p *parser) route53() {
	var name, recordType, code []byte
	p.members("", func(key, value []byte, whole bool) {
		if !whole {
			return
		}
		switch string(key) {
		case "query_timestamp":
			p.at = p.timeOf(value)
		case "query_name":
			name = value
		case "query_type":
			recordType = value
		case "rcode":
			code = value
		case "srcaddr":
			p.address = value
		case "firewall_rule_action":
			p.action = p.verdictOf(value)
		}
	})
	if p.action == sources.ActionBlocked {
		code = nil // a block may be answered as NXDOMAIN
	}
	p.markCloud()
	p.lookup(name, recordType, code)
}

func isGoogleLog(name []byte) bool {
	return hasSuffix(name, "gateway_requests") || hasSuffix(name, "dns_queries")
}

// google reads Cloud DNS's and Secure Web Proxy's logs.
func (p *parser) google() {
	var name, recordType, code []byte
	p.members("jsonPayload.", func(key, value []byte, whole bool) {
		usable := p.takeURL(string(key) == "httpRequest.requestUrl", value, whole)
		if !usable {
			return
		}
		switch string(bytes.TrimPrefix(key, []byte("enforcedGatewaySecurityPolicy."))) {
		case "timestamp":
			p.at = p.timeOf(value)
		case "queryName":
			name = value
		case "queryType":
			recordType = value
		case "responseCode":
			code = value
		case "sourceIP":
			p.address = value
		case "httpRequest.remoteIp":
			p.address = withoutPort(value)
		case "httpRequest.requestMethod":
			p.method = value
		case "hostname":
			p.host = value
		case "matchedRules.action":
			p.action = p.verdictOf(value)
		case "requestWasTlsIntercepted":
			p.decrypted = string(value) == "true"
		}
	})
	p.markCloud()
	if name != nil {
		p.lookup(name, recordType, code)
	}
}

// withoutPort drops the source port, so that a client's connections do not count as several clients.
func withoutPort(address []byte) []byte {
	colon := bytes.LastIndexByte(address, ':')
	if colon > 0 && (address[colon-1] == ']' || bytes.IndexByte(address, ':') == colon) {
		return bytes.Trim(address[:colon], "[]")
	}
	return address
}

func isAzureCategory(value []byte) bool {
	return hasPrefix(value, "AzureFirewall") || hasPrefix(value, "AZFW")
}

// azure reads Azure Firewall's application rules and DNS proxy, as sentences or as fields.
func (p *parser) azure() {
	var category, message, name, recordType, code []byte
	p.members("properties.", func(key, value []byte, whole bool) {
		usable := p.takeURL(string(key) == "TargetUrl", value, whole)
		if !usable {
			return
		}
		switch string(key) {
		case "category", "Category", "Type":
			if isAzureCategory(value) {
				category = value
			}
		case "time", "TimeGenerated":
			p.at = p.timeOf(value)
		case "msg", "msg_s":
			message = value
		case "Fqdn":
			p.host = value
		case "Protocol":
			p.scheme = schemeOf(value)
		case "DestinationPort":
			p.port = value
		case "SourceIp":
			p.address = value
		case "Action":
			p.action = p.verdictOf(value)
		case "IsTlsInspected":
			p.decrypted = string(value) == "true"
		case "WebCategory":
			p.category = value
		case "QueryName":
			name = value
		case "QueryType":
			recordType = value
		case "ResponseCode":
			code = value
		}
	})
	p.markCloud()
	switch string(category) {
	case "AzureFirewallApplicationRule":
		p.azureRequest(message)
	case "AzureFirewallDnsProxy":
		p.azureQuestion(message)
	case "AZFWDnsQuery":
		p.lookup(name, recordType, code)
	case "AZFWThreatIntel":
		p.threat = true
	case "AZFWApplicationRule":
		if p.scheme == "" { // a rule for MSSQL
			p.url, p.host = nil, nil
		}
	default:
		p.url, p.host = nil, nil
	}
}

// azureRequest reads "HTTPS request from IP:port to HOST:port. Url: host/path. Action: Allow. …".
func (p *parser) azureRequest(message []byte) {
	protocol, rest, _ := bytes.Cut(message, []byte(" request from "))
	route, rest, _ := bytes.Cut(rest, []byte(". "))
	client, host, _ := bytes.Cut(route, []byte(" to "))
	p.scheme = schemeOf(bytes.TrimSpace(protocol))
	if p.scheme == "" {
		return
	}
	p.address, p.host = withoutPort(client), host
	if url, ok := bytes.CutPrefix(rest, []byte("Url: ")); ok {
		_, p.port, _ = splitHost(host)
		p.url, rest, _ = bytes.Cut(url, []byte(". "))
		p.decrypted = p.scheme == schemeHTTPS
	}
	sentence := func(label string) []byte {
		_, value, _ := bytes.Cut(rest, []byte(label))
		return value[:find(value, 0, '.')]
	}
	p.action, p.category = p.verdictOf(sentence("Action: ")), sentence("Web Category: ")
	p.threat = contains(rest, "ThreatIntel: ")
}

// azureQuestion reads "DNS Request: IP:port - id TYPE IN name. udp 50 false 512 RCODE …".
func (p *parser) azureQuestion(message []byte) {
	if f := bytes.Fields(message); len(f) > 12 && hasPrefix(message, "DNS Request:") {
		p.address = withoutPort(f[2])
		p.lookup(f[7], f[5], f[12])
	}
}
