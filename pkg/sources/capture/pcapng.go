package capture

import (
	"encoding/binary"
	"math"

	"pure.example/pure/pkg/verbose"
)

// The block types of pcapng.
const (
	blockInterface = 1
	blockOldPacket = 2
	blockSimple    = 3
	blockPacket    = 6
)

const maxInterfaces = 1 << 16

type captureInterface struct {
	link      uint16
	snap      uint32
	perSecond uint64
	offset    int64 // seconds
}

// sectionOrder returns the byte order of the pcapng section that begins at head, if one does.
func sectionOrder(head []byte) binary.ByteOrder {
	if string(head[:4]) != "\n\r\r\n" {
		return nil
	}
	switch string(head[8:12]) {
	case "\x1a\x2b\x3c\x4d":
		return binary.BigEndian
	case "\x4d\x3c\x2b\x1a":
		return binary.LittleEndian
	}
	return nil
}

func (f *file) block(head []byte) error {
	blockType, size := f.order.Uint32(head), f.order.Uint32(head[4:])
	wanted := blockType == blockPacket || blockType >= blockInterface && blockType <= blockSimple
	if size < 12 || size%4 != 0 || size > math.MaxInt32 || wanted && size > maxRecord {
		return f.damaged("a block has an impossible length")
	}
	if !wanted {
		if err := f.skip(int(size) - 4); err != nil {
			return err
		}
	}
	rest := 4
	if wanted {
		rest = int(size)
	}
	block, err := f.in.Peek(rest)
	switch {
	case err != nil:
		return err
	case f.order.Uint32(block[rest-4:]) != size:
		return f.damaged("a block's two lengths differ")
	case wanted && !f.blockBody(blockType, block[8:size-4]):
		return f.damaged("a block does not fit its length or names no interface")
	}
	return f.skip(rest)
}

func (f *file) blockBody(blockType uint32, body []byte) (ok bool) {
	switch {
	case blockType == blockInterface:
		return f.addInterface(body)
	case blockType == blockSimple:
		return f.simplePacket(body)
	case len(body) < 20:
		return false
	}
	id, size := f.order.Uint32(body), f.order.Uint32(body[12:])
	if blockType == blockOldPacket {
		id = uint32(f.order.Uint16(body))
	}
	if id >= uint32(len(f.interfaces)) || size > uint32(len(body)-20) {
		return false
	}
	in := &f.interfaces[id]
	ticks := uint64(f.order.Uint32(body[4:]))<<32 | uint64(f.order.Uint32(body[8:]))
	f.d.now = int64(ticks/in.perSecond) + in.offset
	f.d.packet(in.link, body[20:20+size], size < f.order.Uint32(body[16:]))
	return true
}

// simplePacket has no time of its own, so it keeps the last one.
func (f *file) simplePacket(body []byte) (ok bool) {
	if len(body) < 4 || len(f.interfaces) == 0 {
		return false
	}
	in, wire := &f.interfaces[0], f.order.Uint32(body)
	size := min(wire, uint32(len(body)-4))
	if in.snap > 0 {
		size = min(size, in.snap) // or padding would pass for data
	}
	f.d.packet(in.link, body[4:4+size], size < wire)
	return true
}

func (f *file) addInterface(body []byte) (ok bool) {
	const optionResolution, optionOffset = 9, 14
	if len(body) < 8 || len(f.interfaces) == maxInterfaces {
		return false
	}
	in := captureInterface{link: f.order.Uint16(body), snap: f.order.Uint32(body[4:]), perSecond: 1e6}
	for options := body[8:]; len(options) >= 4; {
		code, size := f.order.Uint16(options), int(f.order.Uint16(options[2:]))
		if code == 0 || 4+size > len(options) {
			break
		}
		if code == optionResolution && size == 1 {
			in.perSecond = ticksPerSecond(options[4])
		} else if code == optionOffset && size == 8 {
			in.offset = int64(f.order.Uint64(options[4:]))
		}
		options = after(options, 4+padded(size))
	}
	verbose.Log("capture", "format", "pcapng", "link_type", in.link)
	f.interfaces = append(f.interfaces, in)
	return true
}

func ticksPerSecond(resolution byte) uint64 {
	if resolution&0x80 != 0 {
		return 1 << min(resolution&0x7f, 63)
	}
	return uint64(math.Pow10(int(min(resolution, 18))))
}
