package capture

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
)

// seal makes a client's Initial to the id, under the keys of keyID.
func seal(version uint32, keyID, id string, frames []byte) []byte {
	v := versionOf(version)
	k := v.keys([]byte(keyID))
	frames = join(frames, max(0, minInitial-len(frames)))
	header := join([]byte{0xc0 | v.initialType<<4}, u32(int(version)), []byte{byte(len(id))}, id, 2,
		quicvarint.Append(nil, uint64(len(frames)+17)), 1)
	b := k.payload.Seal(bytes.Clone(header), k.iv, frames, header)
	var mask [16]byte
	k.header.Encrypt(mask[:], b[len(header)+3:])
	b[0] ^= mask[0] & 0x0f
	b[len(header)-1] ^= mask[1]
	return b
}

func cryptoFrame(offset int, data []byte) []byte {
	return join("\x06", quicvarint.Append(nil, uint64(offset)), quicvarint.Append(nil, uint64(len(data))), data)
}

func datagrams(f *lab.Flow, payloads ...[]byte) (frames [][]byte) {
	for _, p := range payloads {
		frames = append(frames, f.UDP(p))
	}
	return frames
}

func googleHelloOf(name string) []byte {
	le := binary.LittleEndian
	return join("CHLO\x02\x00\x00\x00PAD\x00", le.AppendUint32(nil, 100), "SNI\x00",
		le.AppendUint32(nil, uint32(100+len(name))), 100, name)
}

func TestInitialKeys(t *testing.T) {
	id, _ := hex.DecodeString("b6963e090c400eb7")
	if iv := hex.EncodeToString(versionOf(1).keys(id).iv); iv != "a388fadc1127ba87c1512797" {
		t.Errorf("the iv is %s", iv)
	}
}

func TestRealQUICClients(t *testing.T) {
	a, b := lab.Initials("a.test", quic.Version1), lab.Initials("b.test", quic.Version2)
	rapid.Check(t, func(t *rapid.T) {
		mixed := rapid.Permutation(slices.Concat(a, a, b, b)).Draw(t, "order")
		read(
			datagrams(client(443), mixed...)...).want(t, "sni https://a.test/", "sni https://b.test/").
			count(t, undecryptedQUIC, 0)
	})
	read(client(443).UDP(join(a[0], 9, a[1]))).want(t, "sni https://a.test/")
}

func TestShuffledFrames(t *testing.T) {
	hello := lab.ClientHello("a.test", "h3")[5:]
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SampledFrom(quicVersions).Draw(t, "version")
		frames := [][]byte{[]byte("\x01\x00\x00"), []byte("\x03\x05\x00\x01\x00\x01\x01\x07\x07\x07")}
		for range 2 {
			for at, size := 0, rapid.IntRange(20, 900).Draw(t, "size"); at < len(hello); at += size {
				frames = append(frames, cryptoFrame(at, hello[at:min(at+size, len(hello))]))
			}
		}
		var packets [][]byte
		id := "first id"
		for some := range slices.Chunk(rapid.Permutation(frames).Draw(t, "order"), 3) {
			packets, id = append(packets, seal(v.last, "first id", id, slices.Concat(some...))), "server's"
		}
		packets = append(packets, seal(v.last, "a retry!", "a retry!", cryptoFrame(0, hello)))
		read(datagrams(client(443), packets...)...).want(t, "sni https://a.test/")
	})
}

func TestQUICOddities(t *testing.T) {
	f, hello := client(443), func(name string) []byte { return cryptoFrame(0, lab.ClientHello(name, "h3")[5:]) }
	read(
		datagrams(f, seal(1, "one", "one", hello("a.test")),
			seal(1, "two", "two", hello("b.test")))...).want(t, "sni https://a.test/", "sni https://b.test/")
	read(f.UDP(seal(1, "one", "one", cryptoFrame(1<<40, []byte("x"))))).want(t).count(t, tooLong, 1)
	read(f.UDP(seal(1, "one", "one", cryptoFrame(0, lab.ClientHello("a.test", "doq")[5:])))).want(t).count(t, notWeb, 1)
	for _, packet := range [][]byte{
		join("\x0d12345678Q039", 20, googleHelloOf("a.test")), join("\xc3Q046\x5012345678", 20, googleHelloOf("a.test")),
		seal(0x51303530, "one", "one", join("\x08", cryptoFrame(0, googleHelloOf("a.test"))[1:])),
	} {
		read(f.UDP(packet), f.UDP(packet)).want(t, "sni https://a.test/")
		read(f.UDP(packet[:len(packet)-2])).want(t)
	}
}
