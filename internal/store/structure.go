package store

import (
	"bytes"
	"slices"
)

// span is the keys of a bucket that a transaction uses. A nil bound is open.
type span struct{ bucket, from, to []byte }

// lastKey sorts after every key of the audit trail and of the chunks.
var lastKey = bytes.Repeat([]byte{0xFF}, 16)

// alwaysUsed is what any transaction may use. None of it grows with the store's history.
var alwaysUsed = []span{
	{bucket: bucketMeta}, {bucket: bucketPending}, {bucket: bucketThreats},
	{bucketAudit, lastKey, nil}, {bucketChunks, lastKey, nil},
}

// lists is the descriptions of all stored items.
var lists = []span{{bucket: bucketSnapshots}, {bucket: bucketPlans}}

// treeCheck checks pages against the way that bbolt writes them: with no gap, in order, and on as few
// pages as they need. So a changed bit in a header, an offset or a size shows.
type treeCheck struct {
	pageFile
	end   uint64
	spans []span // nil for all
	used  map[uint64]bool
}

// checkSpans checks the pages that lead to some keys.
func (f pageFile) checkSpans(m meta, spans []span) error {
	c := treeCheck{f, m.end, slices.Concat(alwaysUsed, spans), map[uint64]bool{}}
	return c.checkPage(m.root, nil, nil, nil)
}

// checkStructure checks every page, and that each is either in use once or free.
func (f pageFile) checkStructure(m meta) error {
	c := treeCheck{f, m.end, nil, map[uint64]bool{}}
	if err := c.checkPage(m.root, nil, nil, nil); err != nil {
		return err
	}
	list, ids, err := f.freeList(m)
	if err != nil {
		return err
	}
	sound := c.claim(list.id, list.length)
	for id := range slices.Chunk(ids, 8) {
		sound = sound && c.claim(native.Uint64(id), 1)
	}
	if !sound || uint64(len(c.used)) != m.end-firstDataPage {
		return damage("its list of free pages does not match the pages in use")
	}
	return nil
}

// claim marks pages as used, and reports whether they exist and were unused.
func (c *treeCheck) claim(first uint64, length int64) bool {
	if first < firstDataPage || first >= c.end || uint64(length) > c.end-first {
		return false
	}
	for id := first; id < first+uint64(length); id++ {
		if c.used[id] {
			return false
		}
		c.used[id] = true
	}
	return true
}

// wanted reports whether a bucket's keys from low up to high are to be checked.
func (c *treeCheck) wanted(bucket, low, high []byte) bool {
	return c.spans == nil || bucket == nil || slices.ContainsFunc(c.spans, func(s span) bool {
		return bytes.Equal(s.bucket, bucket) && (high == nil || bytes.Compare(s.from, high) < 0) &&
			(s.to == nil || bytes.Compare(low, s.to) <= 0)
	})
}

// checkPage checks a page whose keys start with first and lie below high. Bucket is nil for the root.
func (c *treeCheck) checkPage(id uint64, bucket, first, high []byte) error {
	p, ok := c.pageAt(c.offsetOf(id))
	if !ok || p.id != id || p.flags != flagLeaf && p.flags != flagBranch {
		return damage("page %d was changed", id)
	}
	claimed := c.claim(id, p.length)
	if !claimed {
		return damage("page %d was changed", id)
	}
	all, size, ok := c.packed(p, high)
	if !ok || len(all) == 0 || first != nil && !bytes.Equal(all[0].key, first) ||
		(size+c.pageSize-1)/c.pageSize != p.length {
		return damage("page %d was changed", id)
	}
	for i, e := range all {
		var err error
		switch {
		case p.flags == flagBranch:
			low, below := e.key, high
			if i == 0 {
				low = nil // smaller keys go here too
			}
			if i+1 < len(all) {
				below = all[i+1].key
			}
			if c.wanted(bucket, low, below) {
				err = c.checkPage(e.child, bucket, e.key, below)
			}
		case bucket == nil:
			err = c.checkBucket(e)
		case e.flags != 0:
			err = damage("page %d was changed", id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// packed returns a page's elements and its size in bytes, if they follow each other in order below high.
func (c *treeCheck) packed(p page, high []byte) (all []element, size int64, ok bool) {
	all = c.elements(p)
	next := p.offset + (1+p.count)*headerSize
	for i, e := range all {
		if e.key == nil || e.keyAt != next || i > 0 && bytes.Compare(all[i-1].key, e.key) >= 0 ||
			high != nil && bytes.Compare(e.key, high) >= 0 {
			return nil, 0, false
		}
		next = e.end
	}
	return all, next - p.offset, int64(len(all)) == p.count
}

var errUnknownBucket = damage("it has a bucket with an unknown name")

func (c *treeCheck) checkBucket(e element) error {
	header := c.read(e.valueAt, headerSize)
	known := bytes.Equal(e.key, bucketThreats) ||
		slices.ContainsFunc(buckets, func(name []byte) bool { return bytes.Equal(name, e.key) })
	switch {
	case e.flags != flagBucket || header == nil:
		return damage("its list of buckets was changed")
	case !known:
		return errUnknownBucket
	}
	if root := native.Uint64(header); root != 0 && e.end == e.valueAt+headerSize {
		if !c.wanted(e.key, nil, nil) {
			return nil
		}
		return c.checkPage(root, e.key, nil, nil)
	}
	p, _ := c.pageAt(e.valueAt + headerSize)
	all, size, ok := c.packed(p, nil)
	if !ok || native.Uint64(header) != 0 || p != (page{p.offset, 0, flagLeaf, p.count, 1}) || p.offset+size != e.end ||
		slices.ContainsFunc(all, func(e element) bool { return e.flags != 0 }) {
		return damage("its %s were changed", e.key)
	}
	return nil
}
