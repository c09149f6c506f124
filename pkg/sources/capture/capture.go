// Package capture finds the URLs in packets, from pcap and pcapng files and from live interfaces.
//
// A packet goes down through link.go, ip.go and tunnel.go to tcp.go, quic.go or dns.go, on one
// goroutine and without a copy. Only a client's unfinished message is kept, in the table of flows.go.
package capture

import (
	"context"
	"io"

	"github.com/google/gopacket/layers"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// Reader reads the captures of one run, one at a time. The zero value is ready.
type Reader struct {
	echNames echNames
}

// Read reads a pcap or pcapng stream to its end. It is a sources.Reader.
func (r *Reader) Read(ctx context.Context, in io.Reader, run *record.Run, emit sources.Emit) error {
	d := r.newDecoder(record.SourcePcap, defaultLimits, run, emit)
	if err := newFile(in, d).read(ctx); err != nil {
		return err
	}
	return d.finish()
}

// decoder turns the packets of one capture into sightings.
type decoder struct {
	run      *record.Run
	echNames *echNames
	packetCounts
	sightings
	flows   flows
	lookups lookups
	layers  reusedLayers

	now   int64  // the packet's time, in Unix seconds
	clock uint32 // counts packets, and wraps
	depth int    // of the header that is being read

	scratch []byte // a hello joined from its records, or a decrypted packet
}

// reusedLayers holds the headers that gopacket decodes. A tunnel's inner header overwrites the outer one.
// The other protocols have no decoder there, or one that panics on a short packet.
type reusedLayers struct {
	ethernet layers.Ethernet
	vlan     layers.Dot1Q
	ipv4     layers.IPv4
	tcp      layers.TCP
	udp      layers.UDP
	vxlan    layers.VXLAN
}

func (r *Reader) newDecoder(source record.Source, l limits, run *record.Run, emit sources.Emit) *decoder {
	return &decoder{
		run: run, echNames: &r.echNames, sightings: sightings{source: source, emit: emit},
		flows: newFlows(l), lookups: lookups{limit: l.lookups},
	}
}

// packet takes one frame, which is cut if the capture holds less than the wire did.
func (d *decoder) packet(link uint16, frame []byte, cut bool) {
	d.clock++
	d.depth = 0
	d.counts[packets]++
	if cut {
		d.counts[cutPackets]++
	}
	d.link(link, frame)
	for d.flows.held > d.flows.budget {
		d.evict(d.flows.oldest())
	}
}

// finish gives what the unfinished connections hold, and reports the counts.
func (d *decoder) finish() error {
	for d.flows.streams.Len() > 0 {
		d.closeFlow(d.flows.oldest())
	}
	d.lookups.drain(d)
	d.flush()
	return d.report(d.run)
}
