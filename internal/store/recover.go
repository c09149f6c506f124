package store

import (
	"bytes"
	"crypto/sha256"
	"slices"
)

// extent is a place in the file.
type extent struct{ offset, size int64 }

// recovered is what can still be read from a damaged file. It trusts no page: a value is known by its
// shape, and counts only if its checksum holds.
type recovered struct {
	pageFile
	visited map[uint64]bool

	entries map[uint64]sealedEntry
	items   map[string]Snapshot
	chunks  map[string]extent // by key
	threats map[string]Threats

	threatsOnly bool // the pages being read are free, so all else on them was replaced or pruned
	threatsLost bool // a list of threats that is in use cannot be read
}

type sealedEntry struct {
	Entry
	value []byte
}

// recoverAll reads the tree and, if that is damaged, every page that it no longer leads to.
func recoverAll(f pageFile) *recovered {
	r := &recovered{
		pageFile: f, visited: map[uint64]bool{}, entries: map[uint64]sealedEntry{}, items: map[string]Snapshot{},
		chunks: map[string]extent{}, threats: map[string]Threats{},
	}
	for size := int64(smallestPageSize); size <= largestPageSize; size *= 2 {
		probe := pageFile{f.r, f.size, size}
		if slices.ContainsFunc([]meta{probe.meta(0), probe.meta(1)},
			func(m meta) bool { return m.sound && m.pageSize == size }) {
			r.pageSize = size
		}
	}
	free := map[uint64]bool{}
	m, err := r.newestMeta()
	if err == nil {
		r.walk(m.root, nil)
		_, ids, _ := r.freeList(m)
		for id := range slices.Chunk(ids, 8) {
			free[native.Uint64(id)] = true
		}
	} else { // either may be the newer, and its root may well be right
		r.walk(r.meta(0).root, nil)
		r.walk(r.meta(1).root, nil)
	}
	for id := uint64(firstDataPage); r.offsetOf(id) >= 0; id++ {
		if p, ok := r.pageAt(r.offsetOf(id)); ok && p.id == id && p.flags == flagLeaf {
			r.threatsOnly = free[id] || err == nil && id >= m.end
			r.walk(id, nil)
		}
	}
	return r
}

func (r *recovered) walk(id uint64, bucket []byte) {
	p, ok := r.pageAt(r.offsetOf(id))
	if ok && id >= firstDataPage && !r.visited[id] {
		r.visited[id] = true
		r.readPage(p, bucket)
	}
}

func (r *recovered) readPage(p page, bucket []byte) {
	// The first key follows the last element, which gives the count if the header's is wrong.
	if first := r.elements(page{offset: p.offset, flags: p.flags, count: 1}); p.count > 0 && len(first) == 1 {
		p.count = max(p.count, min((first[0].keyAt-p.offset)/headerSize-1, r.pageSize/headerSize))
	}
	p.count = min(p.count, r.pageSize/headerSize)
	for _, e := range r.elements(p) {
		switch {
		case p.flags == flagBranch:
			r.walk(e.child, bucket)
		case e.key == nil || e.end > r.size:
			r.threatsLost = r.threatsLost || bytes.Equal(bucket, bucketThreats) && !r.threatsOnly
		case bucket == nil && e.flags == flagBucket:
			r.readBucket(e)
		default:
			r.take(bucket, e)
		}
	}
}

func (r *recovered) readBucket(e element) {
	if p, ok := r.pageAt(e.valueAt + headerSize); ok && e.end > p.offset {
		p.flags = flagLeaf
		r.readPage(p, e.key)
	} else if header := r.read(e.valueAt, headerSize); header != nil && !r.threatsOnly {
		r.walk(native.Uint64(header), e.key)
	}
}

func (r *recovered) take(bucket []byte, e element) {
	size := e.end - e.valueAt
	if _, known := r.chunks[string(e.key)]; !known && !r.threatsOnly && len(e.key) == chunkKeySize && size <= chunkSize {
		r.chunks[string(e.key)] = extent{e.valueAt, size}
	}
	var value []byte
	if start := r.read(e.valueAt+sha256.Size, 2); string(start) == `{"` {
		value = r.read(e.valueAt, size)
	}
	var index threatIndex
	_, sealed := decodeChecked(value, &index)
	switch {
	case sealed && len(index.Threats) > 0 && len(index.Threats)%threatSize == 0:
		if index.Scope == "" {
			index.Scope = string(e.key)
		}
		if r.threats[index.Scope] == nil {
			r.threats[index.Scope] = Threats{}
		}
		index.addTo(r.threats[index.Scope]) // threats are only ever added, so an old copy does no harm
	case r.threatsOnly:
	case !sealed:
		r.threatsLost = r.threatsLost || bytes.Equal(bucket, bucketThreats)
	default:
		r.takeSealed(value)
	}
}

func (r *recovered) takeSealed(value []byte) {
	var snap Snapshot
	if _, ok := decodeChecked(value, &snap); ok && snap.Blob.Digest != "" {
		if snap.Seq > r.items[string(snap.key())].Seq {
			r.items[string(snap.key())] = snap
		}
		return
	}
	var e Entry
	if hash, ok := decodeChecked(value, &e); ok && e.Seq > 0 && r.entries[e.Seq].value == nil {
		e.Hash = hash
		r.entries[e.Seq] = sealedEntry{e, value}
	}
}
