package capture

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// Span reads the interfaces, in promiscuous mode, until ctx ends, which is no error. It calls ready
// with each name once all are open. It never sends.
func (r *Reader) Span(
	ctx context.Context, interfaces []string, run *record.Run, emit sources.Emit, ready func(string),
) error {
	s := span{d: r.newDecoder(record.SourceSpan, defaultLimits, run, emit), began: time.Now()}
	for _, name := range interfaces {
		ring, err := openRing(name)
		if err != nil {
			return err
		}
		defer ring.close()
		s.rings, s.polls = append(s.rings, ring), append(s.polls, unix.PollFd{Fd: int32(ring.fd), Events: unix.POLLIN})
	}
	for _, name := range interfaces {
		ready(name)
	}
	for ctx.Err() == nil {
		if err := s.read(); err != nil {
			return err
		}
	}
	if err := s.stop(); err != nil {
		return err
	}
	if s.d.counts[packets] == 0 {
		return fault.Errorf("no packet came in %v", time.Since(s.began).Round(time.Second)).
			WithHint("Check the mirror session and the cable")
	}
	run.Count("packets lost in the kernel", s.drops)
	if s.drops > 0 {
		run.Flag(FlagLost)
		run.Notef("the kernel dropped packets, so names may be missing and counts are too low: mirror only what clients send")
	} else {
		run.Notef("the kernel dropped no packet")
	}
	return s.d.finish()
}

// span is one decoder for all interfaces, since a tap gives each direction its own.
type span struct {
	d     *decoder
	rings []*ring
	polls []unix.PollFd
	began time.Time
	left  int64 // packets in the rings
	drops int64
}

// read waits a little for packets, and reads at most one round of each ring.
func (s *span) read() error {
	if _, err := unix.Poll(s.polls, blockMillis); err != nil && !errors.Is(err, unix.EINTR) {
		return fmt.Errorf("cannot wait for packets: %w", err)
	}
	d := s.d
	d.now = d.run.Now.Add(time.Since(s.began)).Unix()
	for i, ring := range s.rings {
		if s.polls[i].Revents&unix.POLLERR != 0 {
			_, _ = unix.GetsockoptInt(ring.fd, unix.SOL_SOCKET, unix.SO_ERROR) // clears it; packets come again once it is up
			d.run.Flag(FlagLost)
			d.run.Notef("%s went down during the capture", ring.name)
		}
		s.left -= ring.read(d)
		// The kernel's counters have 32 bits, and start again at each reading.
		stats, err := unix.GetsockoptTpacketStatsV3(ring.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
		if err != nil {
			return fmt.Errorf("cannot read the counters of %s: %w", ring.name, err)
		}
		s.left += int64(stats.Packets - stats.Drops)
		s.drops += int64(stats.Drops)
	}
	d.progress(d.run)
	return nil
}

// stop takes no more packets, and reads those that the kernel still holds.
func (s *span) stop() error {
	for _, ring := range s.rings {
		if err := ring.stopReceiving(); err != nil {
			return err
		}
	}
	const maxRounds = 50 // a part-filled block comes within two
	for range maxRounds {
		if err := s.read(); err != nil || s.left <= 0 {
			return err
		}
	}
	s.drops += s.left
	return nil
}
