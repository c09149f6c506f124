package capture

import (
	"bytes"
	"net/netip"
	"strconv"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

const (
	portDNS   = 53
	portHTTP  = 80
	portHTTPS = 443

	schemeHTTP  = "http://"
	schemeHTTPS = "https://"
)

// sightings gathers a batch.
type sightings struct {
	source record.Source
	emit   sources.Emit
	batch  []sources.Sighting
	arena  []byte
}

// add completes a sighting whose URL is the arena from start on.
func (s *sightings) add(start int, client address, seen sources.Sighting) {
	end := len(s.arena)
	s.arena = client.appendTo(s.arena)
	seen.URL, seen.Client, seen.Source = s.arena[start:end], s.arena[end:], s.source
	s.batch = append(s.batch, seen)
	if len(s.arena) > 16<<10 {
		s.flush()
	}
}

func (s *sightings) flush() {
	if len(s.batch) > 0 {
		s.emit(s.batch)
	}
	s.batch, s.arena = s.batch[:0], s.arena[:0]
}

// origin writes the start of a URL into the arena, and returns where. A port of 0 is the scheme's.
func (s *sightings) origin(scheme string, host []byte, port uint16) (start int) {
	start = len(s.arena)
	s.arena = append(s.arena, scheme...)
	for _, c := range host { // resolvers vary the case, and each spelling would be parsed anew
		s.arena = append(s.arena, lower(c))
	}
	if port != 0 && !(scheme == schemeHTTP && port == portHTTP) && !(scheme == schemeHTTPS && port == portHTTPS) {
		s.arena = strconv.AppendUint(append(s.arena, ':'), uint64(port), 10)
	}
	return start
}

// time returns the packet's time, or 0 if that is before 1970 or after 2106.
func (d *decoder) time() int64 {
	if d.now>>32 != 0 {
		return 0
	}
	return d.now
}

func (d *decoder) emitOrigin(client address, scheme string, host []byte, port uint16, guessed bool) {
	start := d.origin(scheme, host, port)
	d.arena = append(d.arena, '/')
	d.add(start, client, sources.Sighting{At: d.time(), Evidence: record.EvidenceSNI, SchemeGuessed: guessed})
}

// request is an HTTP request of either version.
type request struct{ method, scheme, host, target []byte }

func (d *decoder) emitRequest(f *flow, e *endpoints, r *request) {
	f.sentRequest = true
	if string(r.method) == "CONNECT" && !hasPrefix(r.target, "/") {
		d.emitTunnel(f, e, r.target)
		return
	}
	scheme, authority, path, fallback := r.scheme, r.host, r.target, sitePort(f, e)
	if string(path) == "*" {
		path = []byte("/")
	} else if !hasPrefix(path, "/") { // the whole URL, as to a proxy
		scheme, authority, _ = bytes.Cut(path, []byte("://"))
		end := bytes.IndexAny(authority, "/?")
		if end < 0 {
			end = len(authority)
		}
		authority, path, fallback = authority[bytes.LastIndexByte(authority[:end], '@')+1:end], authority[end:], 0
	}
	prefix := schemeHTTP
	if equalFold(scheme, "https") { // the connection is in the clear, so its port is not the site's
		prefix, fallback = schemeHTTPS, 0
	}
	host, port, ok := splitAuthority(authority, fallback)
	switch {
	case len(r.target) == 0, scheme != nil && prefix == schemeHTTP && !equalFold(scheme, "http"), hasControl(path):
		d.counts[badRequests]++
	case len(authority) == 0:
		d.counts[noHost]++
	case !ok:
		d.counts[badName]++
	default:
		method := sources.MethodOther
		if string(r.method) == "GET" || string(r.method) == "HEAD" {
			method = sources.MethodGet
		}
		start := d.origin(prefix, host, port)
		d.arena = append(d.arena, path...)
		d.add(start, e.from, sources.Sighting{At: d.time(), Evidence: record.EvidenceURL, Method: method})
	}
}

// emitTunnel takes a CONNECT. The same one again, as after a proxy's challenge, is the same visit.
func (d *decoder) emitTunnel(f *flow, e *endpoints, authority []byte) {
	host, port, ok := splitAuthority(authority, portHTTPS)
	mark := uint32(digest(bytes.TrimSuffix(host, []byte("."))))
	switch {
	case !ok:
		d.counts[badName]++
		return
	case f.tunnelPort == port && f.mark == mark:
	case sources.OtherPort(int(port)):
		d.counts[notWeb]++
	case port == portHTTP:
		d.emitOrigin(e.from, schemeHTTP, host, port, true)
	default:
		d.echNames.note(host, &hello{})
		d.emitOrigin(e.from, schemeHTTPS, host, port, port != portHTTPS)
	}
	f.tunnelPort, f.mark = port, mark
}

// sitePort returns the port that the client wants to reach, or 0 if only a proxy's is known.
func sitePort(f *flow, e *endpoints) uint16 {
	switch {
	case f.tunnelPort != 0:
		return f.tunnelPort
	case e.toPort == 3128, e.toPort == 8080:
		return 0
	}
	return e.toPort
}

func hasControl(b []byte) bool {
	for _, c := range b {
		if c < ' ' || c == 0x7f {
			return true
		}
	}
	return false
}

// splitAuthority reads host[:port], where the host is a name or an address.
func splitAuthority(b []byte, fallback uint16) (host []byte, port uint16, ok bool) {
	host, port = b, fallback
	if i := bytes.LastIndexByte(b, ':'); i > bytes.LastIndexByte(b, ']') {
		n, err := strconv.ParseUint(string(b[i+1:]), 10, 16)
		host = b[:i]
		if err == nil && n > 0 {
			port = uint16(n)
		} else if i+1 < len(b) {
			return nil, 0, false
		}
	}
	if isHostName(bytes.TrimSuffix(host, []byte("."))) {
		return host, port, true
	}
	literal, bracketed := host, len(host) > 2 && host[0] == '[' && host[len(host)-1] == ']'
	if bracketed {
		literal = host[1 : len(host)-1]
	}
	addr, err := netip.ParseAddr(string(literal))
	return host, port, err == nil && addr.Is6() == bracketed && addr.Zone() == ""
}

// isHostName reports whether name is a DNS name, and no address.
func isHostName(name []byte) bool {
	label, numeric := 0, true
	for _, c := range name {
		switch {
		case c == '.' && label > 0:
			label, numeric = -1, true
		case c|0x20-'a' < 26, c == '-', c == '_':
			numeric = false
		case c-'0' >= 10:
			return false
		}
		label++
		if label > 63 {
			return false
		}
	}
	return !numeric && len(name) <= 253
}
