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
		usable := p.takeURL(string(key) == "http.url", value, whole)
		if !usable {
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
			setOnce(&p.port, value)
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
			p.decrypted = string(value) == "true"
		case "dns.type":
			dnsKind = value
		case "dns.rrname", "dns.queries.rrname":
			setOnce(&question, value)
		case "dns.rrtype", "dns.queries.rrtype":
			setOnce(&questionType, value)
		case "alert.action":
			setOnce(&verdict, value)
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
	reversed = reversed || string(kind) == "fileinfo" && number(sourcePort) < number(p.port)
	if reversed {
		source, p.port = server, sourcePort
	}
	p.address, p.action = source, p.verdictOf(verdict)
	if client != nil {
		p.address = client
	}
	if aws { // there a plain allow or deny rule has severity 1 too
		p.markCloud()
	} else {
		p.threat = p.threat || string(severity) == "1"
		p.discountAllow() // an alert that let it pass says nothing of the firewall
	}
	switch {
	case string(kind) == "dns" && (string(dnsKind) == "query" || string(dnsKind) == "request"):
		p.lookup(question, questionType, nil)
	case p.host != nil || p.url != nil:
		p.scheme = schemeHTTP
		if p.decrypted {
			p.scheme = schemeHTTPS
		}
	case serverName != nil:
		p.host, p.scheme = serverName, schemeHTTPS
	case question != nil && (p.threat || p.action == sources.ActionBlocked):
		p.lookup(question, questionType, nil)
	}
}

// isSuricataType reports whether an event_type is one of Suricata's. Other products have that key too.
func isSuricataType(name []byte) bool {
	switch string(name) {
	case "http", "http2", "tls", "quic", "dns", "mdns", "doh2", "alert", "anomaly", "drop", "flow", "netflow", "fileinfo",
		"stats", "frame", "engine", "ssh", "smtp", "smb", "ftp", "ftp_data", "tftp", "dhcp", "krb5", "nfs", "ike",
		"snmp", "sip", "rdp", "rfb", "mqtt", "dcerpc", "ldap", "arp", "websocket":
		return true
	}
	return false
}
