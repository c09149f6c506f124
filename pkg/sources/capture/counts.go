package capture

import (
	"fmt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// CountPackets is the count of all packets that were read.
const CountPackets = "packets"

// FlagLost marks a result from which packets or connections are missing through no fault of the capture.
const FlagLost = "capture-lost"

type counter uint8

const (
	packets counter = iota
	cutPackets
	badPackets
	unknownLinks
	deepPackets
	lostFragments
	midstream
	otherTCP
	gaps
	evicted
	tooLong
	cutHellos
	badHellos
	noName
	badName
	notWeb
	unknownQUIC
	undecryptedQUIC
	cutRequests
	badRequests
	noHost
	lostH2
	badDNS
	otherDNS
	noSuchName
	counters
)

var counterNames = [counters]string{
	packets:         CountPackets,
	cutPackets:      "packets cut by the snap length",
	badPackets:      "packets with a bad or cut header",
	unknownLinks:    "packets of an unknown link type",
	deepPackets:     "packets nested too deep",
	lostFragments:   "packets with fragments missing",
	midstream:       "connections seen without their start",
	otherTCP:        "connections of other protocols",
	gaps:            "gaps in connections",
	evicted:         "connections given up for lack of room",
	tooLong:         "messages past the size limit",
	cutHellos:       "hellos cut before the name",
	badHellos:       "hellos not understood",
	noName:          "hellos without a name",
	badName:         "names that are no host name",
	notWeb:          "TLS connections that are not web",
	unknownQUIC:     "QUIC packets of an unknown version",
	undecryptedQUIC: "QUIC Initials not decrypted",
	cutRequests:     "requests cut before the host",
	badRequests:     "requests not understood",
	noHost:          "requests without a host",
	lostH2:          "HTTP/2 connections not followed to their end",
	badDNS:          "DNS messages not understood",
	otherDNS:        "DNS questions not for a website",
	noSuchName:      "DNS questions for no such name",
}

// maxKinds bounds how many unknown protocols the summary names.
const maxKinds = 8

// kind is an unknown protocol: the format of its name, and its number.
type kind struct {
	format string
	number uint16
}

type packetCounts struct {
	counts   [counters]int64
	unknown  map[kind]int64
	unnamed  int64 // packets of the kinds past maxKinds
	reported int64 // packets
	lastLink uint16
}

func (t *packetCounts) countUnknown(format string, number uint16) {
	if t.unknown == nil {
		t.unknown = map[kind]int64{}
	}
	if k := (kind{format, number}); len(t.unknown) < maxKinds || t.unknown[k] > 0 {
		t.unknown[k]++
	} else {
		t.unnamed++
	}
}

// progress brings the run's count of packets up to date.
func (t *packetCounts) progress(run *record.Run) {
	run.Count(CountPackets, t.counts[packets]-t.reported)
	t.reported = t.counts[packets]
}

func (t *packetCounts) report(run *record.Run) error {
	t.progress(run)
	for c := packets + 1; c < counters; c++ {
		if t.counts[c] > 0 {
			run.Count(counterNames[c], t.counts[c])
		}
	}
	for k, n := range t.unknown {
		run.Count("packets of "+fmt.Sprintf(k.format, k.number), n)
	}
	if t.unnamed > 0 {
		run.Count("packets of further protocols", t.unnamed)
	}
	if t.counts[cutPackets] > 0 {
		run.Notef("the snap length cut packets, so names may be missing: capture with -s 0")
	}
	if t.counts[evicted] > 0 {
		run.Flag(FlagLost)
		run.Notef("too many messages were unfinished at once, so names may be missing")
	}
	if t.counts[unknownLinks] == 0 {
		return nil
	}
	problem := fmt.Sprintf("link type %d is not read", t.lastLink)
	if t.counts[unknownLinks] == t.counts[packets] {
		return fault.Errorf("%s", problem).WithHint("Capture on an Ethernet or IP interface, or with tcpdump -i any")
	}
	run.Notef("%s", problem)
	return nil
}
