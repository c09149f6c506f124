package logs

import (
	"bytes"

	"pure.example/pure/pkg/sources"
)

// failureStems holds parts of the vendors' error texts, folded. The first row that matches wins.
var failureStems = []struct {
	cause sources.Handshake
	stems []string
}{
	{sources.MissingIntermediate, []string{"incomplete"}},
	{sources.ClientCertificate, []string{"clientcert", "clientauth", "certreq"}},
	{sources.BadCertificate, []string{
		"expired", "revoked", "untrusted", "selfsigned", "invalidissuer", "invalidsignature", "notvalidyet", "notyetvalid",
		"certinvalid", "snimismatch", "certificateanomaly", "certificateblacklisted", "certificateblocklisted",
	}},
	{sources.ClientRefused, []string{"unknownca", "certificateunknown", "badcertificate"}},
	{sources.ShortOfResources, []string{"resource", "memory", "hsm"}},
	{sources.NoCommonCipher, []string{"cipher", "version"}},
}

// failureOf returns the cause that some texts about one failed handshake name.
func failureOf(texts ...[]byte) sources.Handshake {
	var buffer [256]byte
	folded := buffer[:0]
	for _, text := range texts {
		folded = append(appendFolded(folded, text), ' ')
	}
	for _, row := range failureStems {
		for _, stem := range row.stems {
			if !contains(folded, stem) {
				continue
			}
			if row.cause == sources.ClientRefused && (contains(folded, "fromserver") || contains(folded, "serveralert")) {
				return sources.OtherFailure
			}
			return row.cause
		}
	}
	return sources.OtherFailure
}

func equalFold(b []byte, s string) bool { return bytes.EqualFold(b, []byte(s)) }

// panHandshake holds the fields of a PAN-OS decryption record.
type panHandshake struct{ index, text, chain, proxy, nameLength, subject []byte }

func (h *panHandshake) outcome(action sources.Action) sources.Handshake {
	bypassed := equalFold(h.proxy, "No Decrypt")
	if equalFold(h.proxy, "GlobalProtect") || equalFold(h.proxy, "Inbound") || equalFold(h.index, "Resume") {
		return sources.NotLogged
	}
	if !isPlaceholder(h.index) || !isPlaceholder(h.text) {
		// A client that refuses the site's own certificate says nothing of decryption.
		if cause := h.failure(); !bypassed || cause != sources.ClientRefused && cause != sources.OtherFailure {
			return cause
		}
	}
	switch {
	case len(h.proxy) == 0, action >= sources.ActionBlocked:
		return sources.NotLogged
	case bypassed:
		return sources.Bypassed
	}
	return sources.Decrypted
}

// failure returns the cause of a failed handshake. The device adds the issuer's URL to a client's alert whatever
// the chain, so that URL shows a missing intermediate only where nothing else is wrong and the chain is not trusted.
func (h *panHandshake) failure() sources.Handshake {
	text, _, namesIssuer := bytes.Cut(h.text, []byte("CA Issuer URL"))
	outdated := contains(text, "xpired") || contains(text, "evoked")
	if namesIssuer && !outdated && !equalFold(h.chain, "Trusted") {
		return sources.MissingIntermediate
	}
	return failureOf(h.index, text, h.chain)
}

// wholeName returns the server name unless the device cut it. Then the certificate's subject stands in if it
// has the name's start and length, since a shortened name can be somebody else's.
func (h *panHandshake) wholeName(name []byte) []byte {
	length := int(number(h.nameLength))
	switch {
	case len(name) >= length:
		return name
	case len(name) > 0 && len(h.subject) == length && bytes.EqualFold(h.subject[:len(name)], name):
		return h.subject
	}
	return nil
}

// fortiHandshake reads a record of the subtype ssl. detail is its eventsubtype, or its reason in old releases.
func fortiHandshake(action, detail, mitm []byte) sources.Handshake {
	switch {
	case equalFold(action, "exempt"), hasPrefix(detail, "exempt"):
		return sources.Bypassed
	case equalFold(action, "resign-as-untrusted"):
		return sources.BadCertificate
	}
	switch cause := failureOf(detail); {
	case cause != sources.OtherFailure, actionOf(action) == sources.ActionBlocked:
		return cause
	case equalFold(mitm, "yes"):
		return sources.Decrypted
	case equalFold(mitm, "no"):
		return sources.Bypassed
	}
	return sources.NotLogged
}

// ftdHandshake holds the SSL fields of a Cisco connection event.
type ftdHandshake struct{ action, status, certificate, flags, flowError []byte }

// set takes a field in the spelling of syslog or of eStreamer.
func (h *ftdHandshake) set(key, value []byte) {
	switch string(bytes.TrimPrefix(key[len("SSL"):], []byte("_"))) {
	case "ActualAction":
		h.action = value
	case "FlowStatus":
		h.status = value
	case "ServerCertStatus":
		h.certificate = value
	case "FlowFlags":
		h.flags = value
	case "FlowError":
		h.flowError = value
	}
}

func (h *ftdHandshake) outcome() sources.Handshake {
	if len(h.action) == 0 {
		return sources.NotLogged
	}
	failed := func(status []byte) bool { return !isPlaceholder(status) && !equalFold(status, "Success") }
	var alert []byte
	if at := bytes.Index(h.flags, []byte("CLIENT_ALERT_SEEN_")); at >= 0 {
		alert = h.flags[at:find(h.flags, at, ',')]
	}
	decrypts, blocks := hasPrefix(h.action, "Decrypt"), hasPrefix(h.action, "Block")
	if alert != nil || blocks || failed(h.status) || failed(h.flowError) {
		cause := failureOf(h.status, h.flowError, h.certificate, alert)
		// A client that refuses the site's own certificate says nothing of decryption.
		if cause != sources.OtherFailure && (decrypts || cause != sources.ClientRefused) || decrypts {
			return cause
		}
	}
	switch {
	case decrypts:
		return sources.Decrypted
	case equalFold(h.action, "Do Not Decrypt"):
		return sources.Bypassed
	}
	return sources.NotLogged
}

// zscalerHandshake holds the SSL fields of a ZIA web record.
type zscalerHandshake struct{ decrypted, reason, count, chain, ocsp []byte }

func (h *zscalerHandshake) fill(e *event) {
	e.firewall = sources.Zscaler
	switch {
	case equalFold(h.chain, "Fail"), equalFold(h.ocsp, "Revoked"):
		e.handshake = sources.BadCertificate
	case !isPlaceholder(h.reason):
		e.handshake, e.hits = failureOf(h.reason), max(e.hits, number(h.count))
	case equalFold(h.decrypted, "Yes"):
		e.handshake = sources.Decrypted
	case equalFold(h.decrypted, "No") && e.action < sources.ActionBlocked:
		e.handshake = sources.Bypassed
	}
}

// fillHandshake reads the columns of an export, whose names tell the vendor.
func (p *parser) fillHandshake() {
	text := &p.values.text
	switch {
	case text[fieldErrorIndex] != nil, text[fieldProxyType] != nil && text[fieldServerName] != nil:
		h := panHandshake{
			text[fieldErrorIndex], text[fieldError], text[fieldChain], text[fieldProxyType], text[fieldNameLength],
			text[fieldSubject],
		}
		p.firewall, p.handshake = sources.PANOS, h.outcome(p.action)
		// The subtype of a decryption record says nothing of its server name.
		text[fieldServerName], text[fieldSubtype] = h.wholeName(text[fieldServerName]), nil
	case text[fieldSSLAction] != nil:
		h := ftdHandshake{
			text[fieldSSLAction], text[fieldSSLStatus], text[fieldChain], text[fieldSSLFlags], text[fieldError],
		}
		p.firewall, p.handshake = sources.CiscoFTD, h.outcome()
	case text[fieldInspected] != nil, text[fieldClientFailure] != nil:
		h := zscalerHandshake{
			text[fieldInspected], text[fieldClientFailure], text[fieldFailures], text[fieldChain], text[fieldOCSP],
		}
		h.fill(&p.event)
	case text[fieldEventDetail] != nil && text[fieldServerName] != nil:
		p.firewall, p.handshake = sources.FortiGate, fortiHandshake(text[fieldAction], text[fieldEventDetail], nil)
	}
}
