package capture

import (
	"bytes"
	"slices"

	"golang.org/x/crypto/cryptobyte"

	"pure.example/pure/pkg/sources"
)

// The types of TLS records, and of the first handshake message.
const (
	recordChangeCipher = 20
	recordHandshake    = 22
	recordData         = 23
	typeClientHello    = 1
)

// changeCipher may come before the second hello of a retry.
const changeCipher = "\x14\x03\x03\x00\x01\x01"

func isTLSRecord(b []byte) bool {
	return len(b) >= 3 && b[0] >= recordChangeCipher && b[0] <= recordData && b[1] == 3 && b[2] <= 4
}

func startsHello(b []byte) bool {
	if !isTLSRecord(b) {
		return false
	}
	b = bytes.TrimPrefix(b, []byte(changeCipher))
	// An encrypted handshake record can begin with a 1 too.
	return len(b) > 0 && b[0] == recordHandshake && (len(b) < 6 || b[5] == typeClientHello) && (len(b) < 7 || b[6] == 0)
}

// tlsHello reads the records at the start of a stream. It waits for a whole hello, unless last is set.
func (d *decoder) tlsHello(f *flow, e *endpoints, b []byte, last bool) {
	if len(b) >= 7 && !startsHello(b) {
		d.otherProtocol(f, nil)
		return
	}
	message := d.scratch[:0]
	for b = bytes.TrimPrefix(b, []byte(changeCipher)); len(b) > 5 && !isWhole(message); {
		if b[0] != recordHandshake {
			last = true
			break
		}
		end := min(5+int(be16(b[3:])), len(b))
		message, b = append(message, b[5:end]...), b[end:]
	}
	d.scratch = message
	if last || isWhole(message) {
		f.state, f.sentRequest = done, true
		d.emitHello(f, e, parseHello(message))
	}
}

func isWhole(message []byte) bool {
	return len(message) >= 4 && len(message)-4 >= int(be32(message)&0xffffff)
}

// hello is what a ClientHello tells. Each part is whole or absent.
type hello struct {
	name      []byte
	protocols cryptobyte.String // ALPN
	ech       []byte
	cut, bad  bool
}

// parseHello reads as much of a handshake message as there is.
func parseHello(message []byte) (h hello) {
	const extensionName, extensionProtocols, extensionECH = 0, 16, 0xfe0d
	h.cut = !isWhole(message)
	if !h.cut {
		message = message[:4+be32(message)&0xffffff]
	}
	var skipped, body cryptobyte.String
	var extension uint16
	s := cryptobyte.String(message)
	if !s.Skip(4+2+32) || message[0] != typeClientHello || !s.ReadUint8LengthPrefixed(&skipped) ||
		!s.ReadUint16LengthPrefixed(&skipped) || !s.ReadUint8LengthPrefixed(&skipped) {
		h.bad = !h.cut
		return h
	}
	for s.Skip(2); !s.Empty(); {
		if !s.ReadUint16(&extension) || !s.ReadUint16LengthPrefixed(&body) {
			h.bad = !h.cut
			break
		}
		switch extension {
		case extensionName:
			var names, name cryptobyte.String
			var nameType uint8
			if body.ReadUint16LengthPrefixed(&names) && names.ReadUint8(&nameType) && nameType == 0 &&
				names.ReadUint16LengthPrefixed(&name) {
				h.name = name
			}
		case extensionProtocols:
			body.ReadUint16LengthPrefixed(&h.protocols)
		case extensionECH:
			h.ech = body
		}
	}
	return h
}

// The beginnings of the ALPN names that are web, and of those that are not.
var (
	webProtocols   = []string{"h2", "h3", "http/", "hq", "spdy/"}
	otherProtocols = []string{
		"imap", "pop3", "smtp", "managesieve", "dot", "doq", "ftp", "xmpp", "irc", "nntp", "nnsp", "sip", "stun.",
		"mqtt", "x-amzn-mqtt", "coap", "smb", "sunrpc", "tds/", "postgresql", "radius/", "ntske/", "acme-tls/", "apns-",
		"webrtc", "c-webrtc",
	}
)

func (h *hello) offers(prefixes []string) bool {
	var name cryptobyte.String
	for s := h.protocols; s.ReadUint8LengthPrefixed(&name); {
		if slices.ContainsFunc(prefixes, func(p string) bool { return hasPrefix(name, p) }) {
			return true
		}
	}
	return false
}

func (d *decoder) emitHello(f *flow, e *endpoints, h hello) {
	port := sitePort(f, e)
	startTLS := f.preamble && f.tunnelPort == 0 && port != portHTTPS
	name := bytes.TrimSuffix(h.name, []byte("."))
	switch {
	case !h.offers(webProtocols) && (h.offers(otherProtocols) || sources.OtherPort(int(port)) || startTLS):
		d.counts[notWeb]++
	case h.name == nil && h.cut:
		d.counts[cutHellos]++
	case h.name == nil && h.bad:
		d.counts[badHellos]++
	case h.name == nil:
		d.counts[noName]++
	case !isHostName(name):
		d.counts[badName]++
	case f.tunnelPort != 0 && f.mark == uint32(digest(name)): // the CONNECT was already counted as the visit
	default:
		d.echNames.note(name, &h)
		if f.preamble && f.tunnelPort == 0 { // behind a proxy of some kind, whose port is not the site's
			port = 0
		}
		d.emitOrigin(e.from, schemeHTTPS, name, port, false)
	}
}
