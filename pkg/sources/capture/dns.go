package capture

import (
	"strings"

	"github.com/google/gopacket/layers"
	"github.com/miekg/dns"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

const (
	dnsHeader = 12
	// resendSeconds is how long the same question with the same id is a copy of the first.
	resendSeconds = 30
)

// Over TCP, a DNS message comes after two bytes of length.
func startsQuestion(b []byte) bool { return startsDNS(b) && b[4]&0xf8 == 0 }
func startsAnswer(b []byte) bool   { return startsDNS(b) && b[4]&0xf8 == 0x80 }
func startsDNS(b []byte) bool      { return len(b) > 2+dnsHeader && be16(b[6:]) == 1 }

func (d *decoder) dnsOverTCP(f *flow, e *endpoints, b []byte) int {
	f.state = inDNS
	if len(b) < 2 || len(b) < 2+int(be16(b)) {
		return 0
	}
	size := 2 + int(be16(b))
	d.dns(e, b[2:size])
	return size
}

// dns reads a question, or what an answer says about one.
func (d *decoder) dns(e *endpoints, b []byte) {
	name, end, err := dns.UnpackDomainName(b, dnsHeader)
	if err != nil || len(b) < end+4 || be16(b[4:]) == 0 {
		d.counts[badDNS]++
		return
	}
	name = strings.TrimSuffix(name, ".")
	isAnswer, opcode, code, recordType := b[2]&0x80 != 0, int(b[2]>>3&0xf), int(b[3]&0xf), be16(b[end:])
	if isAnswer && recordType == dns.TypeHTTPS && be16(b[6:]) > 0 {
		d.echNames.learn(b)
	}
	if isAnswer && code != dns.RcodeNameError || !isAnswer && e.toPort != portDNS {
		return
	}
	if opcode != dns.OpcodeQuery || recordType != dns.TypeA && recordType != dns.TypeAAAA && recordType != dns.TypeHTTPS ||
		!isWebName([]byte(name)) {
		if !isAnswer {
			d.counts[otherDNS]++
		}
		return
	}
	if isAnswer {
		e = e.reversed()
	}
	l := d.lookups.get(d, e.key(layers.IPProtocolUDP, digest(name)^uint64(be16(b))<<16^uint64(recordType)))
	if isAnswer {
		l.nxdomain = true
	} else {
		l.name, l.client = name, e.from
	}
}

func isWebName(name []byte) bool {
	return sources.WebName(name) && isHostName(name)
}

// lookup is a question. Its answer may come first, as from another interface.
type lookup struct {
	key      uint64
	name     string
	client   address
	at       int64
	nxdomain bool
}

// lookups holds back the newest questions, in case the answer is that there is no such name.
type lookups struct {
	ring   []lookup
	places map[uint64]int
	oldest int
	limit  int
}

func (t *lookups) get(d *decoder, key uint64) *lookup {
	i, found := t.places[key]
	switch {
	case found && max(d.time()-t.ring[i].at, t.ring[i].at-d.time()) <= resendSeconds:
		return &t.ring[i]
	case found:
	case len(t.ring) < t.limit:
		i, t.ring = len(t.ring), append(t.ring, lookup{})
	default:
		i, t.oldest = t.oldest, (t.oldest+1)%t.limit
		delete(t.places, t.ring[i].key)
	}
	if t.places == nil {
		t.places = map[uint64]int{}
	}
	d.emitLookup(&t.ring[i])
	t.ring[i], t.places[key] = lookup{key: key, at: d.time()}, i
	return &t.ring[i]
}

func (t *lookups) drain(d *decoder) {
	for i := range t.ring {
		d.emitLookup(&t.ring[i])
	}
}

func (d *decoder) emitLookup(l *lookup) {
	switch {
	case l.name == "":
	case l.nxdomain:
		d.counts[noSuchName]++
	default:
		start := d.origin(schemeHTTPS, []byte(l.name), 0)
		d.arena = append(d.arena, '/')
		d.add(start, l.client, sources.Sighting{At: l.at, Evidence: record.EvidenceDNS, SchemeGuessed: true})
	}
}
