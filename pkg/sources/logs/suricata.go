package logs

import (
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/sources"
)

// suricata reads eve.json, and AWS Network Firewall's, which has the same record under "event".
func (p *parser) suricata() {
	var kind, serverName, question, questionType, dnsKind, source, sourcePort, server, client, severity, verdict []byte
	var aws, reversed bool
	p.members("event.", func(key, value []byte, whole bool) {
		if !p.field(string(key) == "http.url", value, whole) {
			return
		}
		switch string(key) {
		case "firewall_name":
			aws = true
		case "timestamp", "event_timestamp":
			p.at = p.timeOf(value)
		case "event_type":
			kind = value
		case "src_ip":
			source = value
		case "src_port":
			sourcePort = value
		case "dest_ip":
			server = value
		case "dest_port":
			first(&p.port, value)
		case "direction":
			reversed = string(value) == "to_client"
		case "flow.src_ip":
			client = value
		case "http.hostname":
			p.host = value
		case "http.http_port":
			p.hostPort = value
		case "http.http_method":
			p.method = value
		case "tls.sni", "quic.sni", "sni":
			serverName = value
		case "tls_inspected":
			p.opened = string(value) == "true"
		case "dns.type":
			dnsKind = value
		case "dns.rrname", "dns.queries.rrname":
			first(&question, value)
		case "dns.rrtype", "dns.queries.rrtype":
			first(&questionType, value)
		case "alert.action":
			first(&verdict, value)
		case "verdict.action":
			verdict = value
		case "alert.severity":
			severity = value
		case "alert.category":
			p.threat = p.threat || p.categories.Of(value) != harm.None
		case "alert.signature":
			p.threat = p.threat || contains(value, "MALWARE") || contains(value, "PHISHING") || contains(value, "TROJAN")
		}
	})
	// A record of a download has the response's addresses.
	if reversed = reversed || string(kind) == "fileinfo" && number(sourcePort) < number(p.port); reversed {
		source, p.port = server, sourcePort
	}
	p.address, p.action = source, actionOf(verdict)
	if client != nil {
		p.address = client
	}
	if aws { // there a plain allow or deny rule has severity 1 too
		p.inCloud()
	} else {
		p.threat = p.threat || string(severity) == "1"
		p.partial() // an alert that let it pass says nothing of the firewall
	}
	switch {
	case string(kind) == "dns" && (string(dnsKind) == "query" || string(dnsKind) == "request"):
		p.lookup(question, questionType, nil)
	case p.host != nil || p.url != nil:
		if p.scheme = schemeHTTP; p.opened {
			p.scheme = schemeHTTPS
		}
	case serverName != nil:
		p.host, p.scheme = serverName, schemeHTTPS
	case question != nil && (p.threat || p.action == sources.ActionBlocked):
		p.lookup(question, questionType, nil)
	}
}
