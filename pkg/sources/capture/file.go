package capture

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/verbose"
)

// maxRecord is the largest packet record: twice libpcap's largest snap length.
const maxRecord = 512 << 10

// The magic numbers of pcap, in the file's byte order.
const (
	magicMicro   = 0xa1b2c3d4
	magicNano    = 0xa1b23c4d
	magicPatched = 0xa1b2cd34 // with longer record headers, as some routers write
)

// SniffSize is how many bytes Sniff needs. No record of either format is shorter.
const SniffSize = 12

var errNotCapture = fault.Errorf("this is no pcap or pcapng capture").
	WithHint("Convert other captures with editcap -F pcapng")

// Sniff reports whether head begins a pcap or pcapng capture.
func Sniff(head []byte) bool {
	return len(head) >= SniffSize && (pcapOrder(head) != nil || sectionOrder(head) != nil)
}

// pcapOrder returns the byte order of the pcap header at head, if there is one.
func pcapOrder(head []byte) binary.ByteOrder {
	var order binary.ByteOrder = binary.LittleEndian
	if head[0] == 0xa1 {
		order = binary.BigEndian
	}
	if m := order.Uint32(head); (m == magicMicro || m == magicNano || m == magicPatched) && order.Uint16(head[4:]) == 2 {
		return order
	}
	return nil
}

// file reads both formats. gopacket's readers cut link types to 8 bits, take a cut file for a whole
// one, and allocate what a block claims.
type file struct {
	in     *bufio.Reader
	d      *decoder
	offset int64
	order  binary.ByteOrder

	recordHeader int // its size in pcap; 0 in pcapng
	link         uint16
	interfaces   []captureInterface
}

func newFile(in io.Reader, d *decoder) *file {
	return &file{in: bufio.NewReaderSize(in, maxRecord), d: d}
}

func (f *file) read(ctx context.Context) error {
	for n := 0; ; n++ {
		if n%4096 == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		if n%4096 == 0 || f.in.Buffered() == 0 {
			f.d.progress(f.d.run)
		}
		head, err := f.in.Peek(SniffSize)
		if err == nil {
			err = f.next(head)
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return err
		case f.order == nil:
			return errNotCapture
		case len(head) > 0:
			f.d.run.Count("captures cut short", 1)
			f.d.run.Notef("a capture ends in mid-packet; what came before was read")
			return nil
		default:
			return nil
		}
	}
}

// next reads a record. A file header may come anywhere, as after `cat *.pcap`.
func (f *file) next(head []byte) error {
	if order := pcapOrder(head); order != nil {
		return f.pcapHeader(order)
	}
	if order := sectionOrder(head); order != nil {
		f.order, f.recordHeader, f.interfaces = order, 0, f.interfaces[:0]
	}
	switch {
	case f.order == nil:
		return errNotCapture
	case f.recordHeader == 0:
		return f.block(head)
	}
	size := f.order.Uint32(head[8:])
	if size > uint32(maxRecord-f.recordHeader) {
		return f.damaged("a packet claims over 512 KiB")
	}
	rec, err := f.take(f.recordHeader + int(size))
	if err == nil {
		f.d.now = int64(f.order.Uint32(rec))
		f.d.packet(f.link, rec[f.recordHeader:], size < f.order.Uint32(rec[12:]))
	}
	return err
}

func (f *file) pcapHeader(order binary.ByteOrder) error {
	f.order = order
	header, err := f.take(24)
	if err != nil {
		return err
	}
	f.link, f.recordHeader = uint16(order.Uint32(header[20:])), 16
	verbose.Log("capture", "format", "pcap", "link_type", f.link)
	if order.Uint32(header) == magicPatched {
		f.recordHeader = 24
	}
	return nil
}

// take returns the next n bytes, which are valid until the next read.
func (f *file) take(n int) ([]byte, error) {
	b, err := f.in.Peek(n)
	if err != nil {
		return nil, err
	}
	return b, f.skip(n)
}

func (f *file) skip(n int) error {
	_, err := f.in.Discard(n)
	f.offset += int64(n)
	return err
}

func (f *file) damaged(why string) error {
	return fault.Errorf("the capture is damaged at byte %d: %s", f.offset, why).
		WithHint("Copy it again in binary mode, or read what comes before: head -c %d of the unpacked file", f.offset)
}
