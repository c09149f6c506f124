package store

import (
	"encoding/binary"
	"hash/fnv"
	"io"
)

// This file reads bbolt's pages. bbolt trusts them: it falls back to the older meta page without a
// word, and its own check can crash or loop on a damaged file.

const (
	headerSize       = 16 // of a page, of an element, and of a bucket's value
	metaSize         = 64
	checksumSize     = 8
	firstDataPage    = 2
	longFreeList     = 0xFFFF // the real count follows the header
	maxKeySize       = 32 << 10
	smallestPageSize = 4 << 10
	largestPageSize  = 64 << 10

	flagBranch   = 0x01
	flagLeaf     = 0x02
	flagFreeList = 0x10
	flagBucket   = 0x01 // of a leaf's element
)

var native = binary.NativeEndian

// pageFile is a bbolt file that is read without bbolt.
type pageFile struct {
	r              io.ReaderAt
	size, pageSize int64
}

// read returns n bytes, or nil if the file does not have them.
func (f pageFile) read(offset, n int64) []byte {
	if offset < 0 || n < 0 || n > f.size-offset {
		return nil
	}
	data := make([]byte, n)
	if _, err := f.r.ReadAt(data, offset); err != nil {
		return nil
	}
	return data
}

// offsetOf returns where a page starts, or -1.
func (f pageFile) offsetOf(id uint64) int64 {
	if id >= uint64(f.size/f.pageSize) {
		return -1
	}
	return int64(id) * f.pageSize
}

// meta is one of the two pages that say where a transaction's tree is.
type meta struct {
	root, freeList, end, txid uint64 // end is the first page that was never used
	pageSize                  int64
	sound                     bool
}

func (f pageFile) meta(id uint64) meta {
	page := f.read(f.offsetOf(id), headerSize+metaSize)
	if page == nil {
		return meta{}
	}
	m, sum := page[headerSize:], fnv.New64a()
	sum.Write(m[:metaSize-checksumSize])
	return meta{
		pageSize: int64(native.Uint32(m[8:])), root: native.Uint64(m[16:]), freeList: native.Uint64(m[32:]),
		end: native.Uint64(m[40:]), txid: native.Uint64(m[48:]),
		sound: sum.Sum64() == native.Uint64(m[metaSize-checksumSize:]),
	}
}

// newestMeta checks both meta pages, and returns the newer.
func (f pageFile) newestMeta() (meta, error) {
	newer, older := f.meta(0), f.meta(1)
	if newer.txid < older.txid {
		newer, older = older, newer
	}
	switch {
	case !newer.sound || !older.sound || newer.txid != older.txid+1:
		return meta{}, damage("a meta page was changed, so its newest write may be missing")
	case newer.end > uint64(f.size/f.pageSize):
		return meta{}, damage("the file is cut short")
	}
	return newer, nil
}

// page is the header of a page, or of a small bucket that lies inside its parent's value.
type page struct {
	offset int64
	id     uint64
	flags  uint16
	count  int64
	length int64 // in pages
}

func (f pageFile) pageAt(offset int64) (p page, ok bool) {
	h := f.read(offset, headerSize)
	if h == nil {
		return page{}, false
	}
	return page{
		offset: offset, id: native.Uint64(h), flags: native.Uint16(h[8:]),
		count: int64(native.Uint16(h[10:])), length: int64(native.Uint32(h[12:])) + 1,
	}, true
}

// element is a key of a page, with its child page or the place of its value.
type element struct {
	key                 []byte // nil if it cannot be read
	flags               uint32
	child               uint64
	keyAt, valueAt, end int64
}

func (f pageFile) elements(p page) []element {
	table := f.read(p.offset+headerSize, p.count*headerSize)
	all := make([]element, len(table)/headerSize)
	start := f.read(p.offset, min(f.pageSize, f.size-p.offset)) // it holds most keys, and spares a read for each
	for i := range all {
		e, raw := &all[i], table[i*headerSize:]
		var valueSize int64
		if p.flags == flagBranch {
			e.child = native.Uint64(raw[8:])
		} else {
			e.flags, valueSize, raw = native.Uint32(raw), int64(native.Uint32(raw[12:])), raw[4:]
		}
		keySize := int64(native.Uint32(raw[4:]))
		e.keyAt = p.offset + int64(i+1)*headerSize + int64(native.Uint32(raw))
		e.valueAt, e.end = e.keyAt+keySize, e.keyAt+keySize+valueSize
		switch {
		case keySize == 0 || keySize > maxKeySize:
		case e.valueAt-p.offset <= int64(len(start)):
			e.key = start[e.keyAt-p.offset : e.valueAt-p.offset]
		default:
			e.key = f.read(e.keyAt, keySize)
		}
	}
	return all
}

// freeList returns the page of the free list, and its page ids as they are stored.
func (f pageFile) freeList(m meta) (p page, ids []byte, err error) {
	p, ok := f.pageAt(f.offsetOf(m.freeList))
	start, count := p.offset+headerSize, p.count
	if long := f.read(start, 8); count == longFreeList && long != nil {
		start, count = start+8, int64(min(native.Uint64(long), m.end))
	}
	ids = f.read(start, 8*count)
	if !ok || p.id != m.freeList || p.flags != flagFreeList || ids == nil || start+8*count > p.offset+p.length*f.pageSize {
		return p, nil, damage("its list of free pages was changed")
	}
	return p, ids, nil
}
