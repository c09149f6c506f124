package capture

import "container/list"

// limits bounds a decoder's memory.
type limits struct {
	flows   int // a power of two
	budget  int // bytes, for all unfinished messages
	lookups int // DNS questions that wait for an answer
}

var defaultLimits = limits{flows: 1 << 17, budget: 4 << 20, lookups: 1 << 13}

// ways is how many slots of the table a flow's key can map to.
const ways = 4

type state uint8

const (
	done    state = iota // nothing more is wanted; the flow stays so that duplicates are known
	seeking              // for a TCP segment that begins a request or a hello

	atMessage // the states from here to inDNS read a TCP stream
	atChunk
	inTrailer
	inH2
	inDNS

	inQUIC
	inFragments
)

// flow is what is known of a client's side of a connection. Most need no more than this.
type flow struct {
	key         uint64
	stream      *stream
	first, next uint32 // TCP: the sequence numbers that have been dealt with
	used        uint32 // the decoder's clock at its last packet
	at          uint32 // and the time
	mark        uint32 // a digest of a tunnel's host, or of a QUIC connection id
	tunnelPort  uint16 // where a proxy was asked to connect
	state       state
	sentRequest bool  // the client has sent a request or a ClientHello
	preamble    bool  // it began in another protocol
	outOfOrder  uint8 // segments met while seeking
}

func (f *flow) reading() bool { return f.state >= atMessage && f.state <= inDNS }

// flows is a table of fixed size, in which a new flow takes the place of an old one. So connections
// that never close cost nothing.
type flows struct {
	table        []flow
	streams      list.List // the least recently used first
	held, budget int
}

func newFlows(l limits) flows { return flows{table: make([]flow, l.flows), budget: l.budget} }

func (t *flows) slots(key uint64) []flow {
	i := int(key>>32) & (len(t.table) - ways)
	return t.table[i : i+ways]
}

func (t *flows) find(key uint64) *flow {
	places := t.slots(key)
	for i := range places {
		if places[i].key == key {
			return &places[i]
		}
	}
	return nil
}

func (t *flows) oldest() *flow { return t.streams.Front().Value.(*flow) }

// streamOf returns the flow's stream, made if need be. A call of account or release must follow.
func (t *flows) streamOf(f *flow, e *endpoints) *stream {
	if f.stream == nil {
		f.stream = &stream{endpoints: *e, place: t.streams.PushBack(f)}
	}
	return f.stream
}

// account charges the budget with what the flow now holds.
func (t *flows) account(f *flow) {
	s := f.stream
	size := s.size()
	t.held += size - s.charged
	s.charged = size
	t.streams.MoveToBack(s.place)
}

func (t *flows) release(f *flow) {
	if s := f.stream; s != nil {
		t.held -= s.charged
		t.streams.Remove(s.place)
		f.stream = nil
	}
}

// open begins a flow in the place of old, which had the same key, or else of the least useful one.
func (d *decoder) open(old *flow, key uint64, s state) *flow {
	f := old
	if f == nil {
		f = d.leastUseful(d.flows.slots(key))
		d.evict(f)
	} else {
		d.closeFlow(f)
	}
	*f = flow{key: key, state: s}
	return f
}

func (d *decoder) leastUseful(places []flow) *flow {
	worst, worstScore := &places[0], uint64(0)
	for i := range places {
		f := &places[i]
		if f.key == 0 {
			return f
		}
		score := uint64(d.clock - f.used)
		if f.stream == nil {
			score += 1 << 32
		}
		if score > worstScore {
			worst, worstScore = f, score
		}
	}
	return worst
}

func (d *decoder) touch(f *flow) { f.used, f.at = d.clock, uint32(d.now) }

// idle returns the seconds between this packet and the flow's last. Time may run backwards in a file.
func (d *decoder) idle(f *flow) uint32 { return min(uint32(d.now)-f.at, f.at-uint32(d.now)) }

// staleSeconds is after how many idle seconds a flow is over: nothing of it is resent any more.
const staleSeconds = 120

// evict concludes a flow to make room.
func (d *decoder) evict(f *flow) {
	if f.stream != nil && f.state != seeking && f.state != inFragments && d.idle(f) <= staleSeconds {
		d.counts[evicted]++
	}
	d.closeFlow(f)
}

// closeFlow emits what a flow's unfinished message holds, and frees the message.
func (d *decoder) closeFlow(f *flow) {
	s := f.stream
	if s == nil {
		return
	}
	now := d.now
	d.now = int64(f.at)
	switch f.state {
	case inFragments:
		d.counts[lostFragments]++
		f.state = done
	case inQUIC:
		d.quicHello(f, true)
	default:
		d.drain(f, &s.endpoints, true)
		d.abandon(f, &s.endpoints)
	}
	d.now = now
	d.flows.release(f)
}
