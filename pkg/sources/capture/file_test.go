package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"

	"pure.example/pure/internal/lab"
)

func pcapngOf(frames ...[]byte) []byte {
	var file bytes.Buffer
	w, _ := pcapgo.NewNgWriter(&file, layers.LinkTypeEthernet)
	for _, frame := range frames {
		_ = w.WritePacket(gopacket.CaptureInfo{Timestamp: lab.CaptureTime(), CaptureLength: len(frame), Length: len(frame)},
			frame)
	}
	_ = w.Flush()
	return file.Bytes()
}

func u32(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// block returns a big-endian pcapng block.
func block(blockType int, parts ...any) []byte {
	body := join(parts...)
	size := 12 + padded(len(body))
	return join(u32(blockType), u32(size), body, padded(len(body))-len(body), u32(size))
}

var section = block(0x0a0d0d0a, "\x1a\x2b\x3c\x4d\x00\x01", 10)

func twoRequests() [][]byte { return connection(client(80), get("a.test", "/1"), get("a.test", "/2")) }

func TestFormats(t *testing.T) {
	frames := twoRequests()
	one, two := frames[1], frames[2]
	sizes := func(frame []byte) []byte { return join(u32(len(frame)), u32(len(frame)), frame) }
	at := int(lab.CaptureTime().Unix())
	for name, file := range map[string][]byte{
		"pcap":   pcapOf(linkEthernet, frames...),
		"pcapng": pcapngOf(frames...),
		"cat":    join(pcapOf(linkEthernet, frames[0]), pcapngOf(one), pcapOf(linkRaw, two[14:])),
		"patched": join("\xa1\xb2\xcd\x34\x00\x02\x00\x04", 12, u32(1), u32(at), 4, sizes(one)[:8], 8, one, u32(at), 4,
			sizes(two)[:8], 8, two),
		"blocks": join(section, block(1, "\x00\xdc", 6), block(10, 2*maxRecord),
			block(1, "\x00\x01", 6, "\x00\x09\x00\x01\x82", 3, "\x00\x0e\x00\x08", 4, u32(at-2)), block(2, "\x00\x01", 6,
				u32(8), sizes(one)),
			section, block(1, "\x00\x65", 6), block(3, u32(len(two)-14), two[14:])),
	} {
		t.Run(name, func(t *testing.T) {
			r := readFrom(iotest.HalfReader(bytes.NewReader(file))).want(t, "url http://a.test/1", "url http://a.test/2")
			if !Sniff(file[:SniffSize]) || r.last.At != int64(at) || len(r.Notes) > 0 {
				t.Errorf("time %d, notes %q", r.last.At, r.Notes)
			}
		})
	}
}

func TestCutFile(t *testing.T) {
	frames := twoRequests()
	for _, write := range []func(...[]byte) []byte{pcapngOf, func(f ...[]byte) []byte {
		return pcapOf(linkEthernet,
			f...)
	}} {
		whole, before := write(frames...), len(write(frames[:2]...))
		for n := before + 1; n < len(whole); n++ {
			readSmall(whole[:n]).want(t, "url http://a.test/1").counts(t, map[string]int64{"captures cut short": 1})
		}
		broken := errors.New("disk")
		if err := readFrom(io.MultiReader(bytes.NewReader(whole[:before+20]), iotest.ErrReader(broken))).err; !errors.Is(err,
			broken) {
			t.Errorf("a read error gives %v", err)
		}
	}
}

func TestDamagedFile(t *testing.T) {
	in := block(1, "\x00\x01", 6, "\x00\x09\x00\x01\x40", 3)
	for want, file := range map[string][]byte{
		"no pcap or pcapng":       []byte("\n\r\r\nexample.com\n"),
		"byte 24: a packet claim": join(pcapOf(1), 8, "\xff\xff\xff\xff", 4),
		"impossible length":       join(section, u32(6), u32(1<<30), 40),
		"two lengths differ":      join(section, u32(9), u32(16), 8),
		"names no interface":      join(section, block(6, 20)),
		"does not fit":            join(section, in, block(6, 20), block(6, 12, u32(1<<20), 4)),
	} {
		if err := readSmall(file).err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
