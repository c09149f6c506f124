package catalog

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/normalize"
)

const (
	partitions = 256
	blockSize  = 32 << 10
)

// levelStore holds the urlStats of one level, partitioned by key so that few are unpacked at a time.
type levelStore [partitions]partition

// partition keeps its first urlStats as they are and compresses the rest, in memory: nothing that
// may be withheld touches a disk.
type partition struct {
	mu      sync.Mutex
	open    map[statsID]*urlStats // not packed
	cached  []*urlStats           // taken over from the cache, or too large to pack
	packing []byte                // packed, not yet compressed
	blocks  [][]byte              // compressed
	extras  []*extras             // of the packed urlStats, in their order
}

type statsID struct {
	form string
	role role
}

func (c *Catalog) partitionOf(key string) *partition {
	return &c.stores[anonymity.LevelOf(key)][maphash.String(c.seed, key)%partitions]
}

// put adds stats to their level's store, which owns them from then on.
func (c *Catalog) put(in *urlStats) {
	p := c.partitionOf(in.key)
	p.mu.Lock()
	defer p.mu.Unlock()
	id := statsID{in.form, in.role}
	switch held := p.open[id]; {
	case held != nil:
		held.merge(&in.tally, c.limit)
	case len(p.open) < c.maxUnpacked/2:
		if p.open == nil {
			p.open = map[statsID]*urlStats{}
		}
		p.open[id] = in
	case in.visits.Crowded():
		p.cached = append(p.cached, in)
	default:
		p.pack(in)
	}
}

// The options are constants, so neither constructor can fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(2*blockSize),
			zstd.WithEncoderCRC(false))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

func (p *partition) pack(c *urlStats) {
	var hasExtras uint64
	if c.extras != nil {
		hasExtras, p.extras = 1, append(p.extras, c.extras)
	}
	b := p.packing
	for _, n := range [...]uint64{
		uint64(c.role), hasExtras, uint64(c.sources), uint64(c.marks), uint64(c.category), uint64(c.evidence),
		uint64(c.inputs), uint64(c.rolled), uint64(c.hits), uint64(len(c.visits.Few)), uint64(c.newest),
		uint64(len(c.form)), uint64(c.assumed), uint64(c.decrypted), uint64(c.bypassed),
	} {
		b = binary.AppendUvarint(b, n)
	}
	b = append(b, c.form...)
	for _, v := range c.visits.Few {
		b = binary.BigEndian.AppendUint64(b, uint64(v))
	}
	if len(b) >= blockSize {
		// The copy drops the spare room; the block's old bytes serve as scratch space.
		n := len(b)
		b = packer().EncodeAll(b, b)
		p.blocks = append(p.blocks, slices.Clone(b[n:]))
		b = b[:0]
	}
	p.packing = b
}

// unpack reads the first urlStats of b, and returns the rest.
func (p *partition) unpack(b []byte) (*urlStats, []byte) {
	var f [15]uint64
	for i := range f {
		n, size := binary.Uvarint(b)
		f[i], b = n, b[size:]
	}
	c := &urlStats{role: role(f[0]), form: string(b[:f[11]])}
	c.facts = facts{
		sources: sourceSet(f[2]), marks: marks(f[3]), category: rankedCategory(f[4]), evidence: uint8(f[5]),
		inputs: int64(f[6]), rolled: int64(f[7]), hits: int64(f[8]), newest: int64(f[10]),
		assumed: assumedTime(f[12]), decrypted: int64(f[13]), bypassed: int64(f[14]),
	}
	if f[1] != 0 {
		c.extras, p.extras = p.extras[0], p.extras[1:]
	}
	b, c.visits.Few = b[f[11]:], make([]anonymity.Visit, f[9])
	for i := range c.visits.Few {
		c.visits.Few[i], b = anonymity.Visit(binary.BigEndian.Uint64(b)), b[8:]
	}
	return c, b
}

// drain empties the partition. It returns one urlStats for each form and role, sorted by key and role.
func (p *partition) drain(limit int) ([]*urlStats, error) {
	stats, err := p.unpackAll(limit)
	if err != nil {
		return nil, fmt.Errorf("unpacking the catalog: %w", err)
	}
	*p = partition{}
	slices.SortFunc(stats, func(a, b *urlStats) int {
		if order := strings.Compare(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.role, b.role), strings.Compare(a.form, b.form))
	})
	merged := stats[:0]
	for _, c := range stats {
		if n := len(merged) - 1; n >= 0 && merged[n].role == c.role && merged[n].form == c.form {
			merged[n].merge(&c.tally, limit)
		} else {
			merged = append(merged, c)
		}
	}
	return merged, nil
}

func (p *partition) unpackAll(limit int) (stats []*urlStats, err error) {
	stats = p.cached
	for _, c := range p.open {
		stats = append(stats, c)
	}
	if len(p.packing)+len(p.blocks) == 0 {
		return stats, nil
	}
	// Millions of packed urlStats may belong to one URL, so they are merged as they are unpacked.
	unpacked := map[statsID]*urlStats{}
	var plain []byte
	for i := range len(p.blocks) + 1 {
		if i == len(p.blocks) {
			plain = p.packing
		} else {
			plain, err = unpacker().DecodeAll(p.blocks[i], plain[:0])
		}
		if err != nil {
			return nil, err
		}
		for rest := plain; len(rest) > 0; {
			var c *urlStats
			c, rest = p.unpack(rest)
			if held := unpacked[statsID{c.form, c.role}]; held != nil {
				held.merge(&c.tally, limit)
				continue
			}
			u, err := normalize.Parse(c.form)
			if err != nil {
				return nil, err
			}
			c.key = keyOf(u, c.form)
			unpacked[statsID{c.form, c.role}] = c
			stats = append(stats, c)
		}
	}
	return stats, nil
}
