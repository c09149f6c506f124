package capture

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"slices"
)

// quicVersion says how the Initials of some versions are protected.
type quicVersion struct {
	first, last uint32
	salt        string
	label       string
	initialType byte
}

const (
	saltV1      = "\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a"
	saltV2      = "\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9"
	saltDraft29 = "\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99"
	saltDraft23 = "\xc3\xee\xf7\x12\xc7\x2e\xbb\x5a\x11\xa7\xd2\x43\x2b\xb4\x63\x65\xbe\xf9\xf5\x02"
	saltDraft22 = "\x7f\xbc\xdb\x0e\x7c\x66\xbb\xe9\x19\x3a\x96\xcd\x21\x51\x9e\xbd\x7a\x02\x64\x4a"
	saltQ050    = "\x50\x45\x74\xef\xd0\x66\xfe\x2f\x9d\x94\x5c\xfc\xdb\xd3\xa7\xf0\xd3\xb5\x6b\x45"
	saltT050    = "\x7f\xf5\x79\xe5\xac\xd0\x72\x91\x55\x80\x30\x4c\x43\xa2\x36\x7c\x60\x48\x83\x10"
	saltT051    = "\x7a\x4e\xde\xf4\xe7\xcc\xee\x5f\xa4\x50\x6c\x19\x12\x4f\xc8\xcc\xda\x6e\x03\x3d"
)

var quicVersions = []quicVersion{
	{1, 1, saltV1, "quic", 0},
	{0x6b3343cf, 0x6b3343cf, saltV2, "quicv2", 1},
	{0xff000021, 0xff000022, saltV1, "quic", 0},
	{0xff00001d, 0xff000020, saltDraft29, "quic", 0},
	{0xff000017, 0xff00001c, saltDraft23, "quic", 0},
	{0xff000016, 0xff000016, saltDraft22, "quic", 0},
	{0xfaceb001, 0xfaceb001, saltDraft22, "quic", 0}, // Meta's
	{0xfaceb002, 0xfaceb00e, saltDraft23, "quic", 0},
	{0x51303530, 0x51303530, saltQ050, "quic", 0}, // Google's
	{0x54303530, 0x54303530, saltT050, "quic", 0},
	{0x54303531, 0x54303531, saltT051, "quic", 0},
}

func versionOf(number uint32) *quicVersion {
	for i := range quicVersions {
		if v := &quicVersions[i]; number >= v.first && number <= v.last {
			return v
		}
	}
	return nil
}

// initialKeys protect a client's Initials. Anyone can derive them (RFC 9001, section 5.2).
type initialKeys struct {
	header  cipher.Block
	payload cipher.AEAD
	iv      []byte
}

// keys returns nil where the system's crypto policy forbids them.
func (v *quicVersion) keys(connectionID []byte) *initialKeys {
	secret, _ := hkdf.Extract(sha256.New, connectionID, []byte(v.salt))
	secret = expandLabel(secret, "client in", sha256.Size)
	header, err := aes.NewCipher(expandLabel(secret, v.label+" hp", 16))
	if err != nil {
		return nil
	}
	block, _ := aes.NewCipher(expandLabel(secret, v.label+" key", 16))
	payload, err := cipher.NewGCM(block)
	if err != nil {
		return nil
	}
	return &initialKeys{header, payload, expandLabel(secret, v.label+" iv", payload.NonceSize())}
}

func expandLabel(secret []byte, label string, size int) []byte {
	const prefix = "tls13 "
	key, _ := hkdf.Expand(sha256.New, secret,
		string([]byte{0, byte(size), byte(len(prefix) + len(label))})+prefix+label+"\x00", size)
	return key
}

// open returns the packet's frames, decrypted in scratch, or nil if these are not its keys.
func (k *initialKeys) open(p *longPacket, scratch *[]byte) []byte {
	sample := after(p.bytes, p.numberStart+4)
	if k == nil || len(sample) < aes.BlockSize {
		return nil
	}
	b := append((*scratch)[:0], p.bytes...)
	*scratch = b
	var mask [aes.BlockSize]byte
	k.header.Encrypt(mask[:], sample)
	b[0] ^= mask[0] & 0x0f
	size, nonce := int(b[0]&3)+1, slices.Clone(k.iv)
	for i := range size {
		b[p.numberStart+i] ^= mask[1+i]
		nonce[len(nonce)-size+i] ^= b[p.numberStart+i]
	}
	header, sealed := b[:p.numberStart+size], b[p.numberStart+size:]
	frames, _ := k.payload.Open(sealed[:0], nonce, sealed, header)
	return frames
}
