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

	"pure.example/pure/pkg/normalize"
)

// The levels of a roll-up, in its order.
const (
	levelQuery = iota
	levelPath
	levelOrigin
	levels
)

func levelOf(key string) int {
	switch {
	case strings.Contains(key, "?"):
		return levelQuery
	case key[len(key)-1] == '/':
		return levelOrigin
	}
	return levelPath
}

const (
	partitions = 256
	blockSize  = 32 << 10
)

// pile holds the cells of one level, parted by key so that few are unpacked at a time.
type pile [partitions]partition

// partition keeps its first cells as they are and packs the rest, in memory: nothing that may be
// withheld touches a disk.
type partition struct {
	mu      sync.Mutex
	open    map[cellID]*cell
	cached  []*cell
	packing []byte
	blocks  [][]byte
	rares   []*rare // of the packed cells, in their order
}

type cellID struct {
	form string
	role role
}

func (c *Catalog) partitionOf(key string) *partition {
	return &c.piles[levelOf(key)][maphash.String(c.seed, key)%partitions]
}

// put adds a cell to its pile, which takes it over.
func (c *Catalog) put(in *cell) {
	p := c.partitionOf(in.key)
	p.mu.Lock()
	defer p.mu.Unlock()
	id := cellID{in.form, in.role}
	switch held := p.open[id]; {
	case held != nil:
		held.merge(&in.tally, c.limit)
	case len(p.open) < c.roomy/2:
		if p.open == nil {
			p.open = map[cellID]*cell{}
		}
		p.open[id] = in
	default:
		p.pack(in)
	}
}

// The options are constants, so neither can fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(2*blockSize), zstd.WithEncoderCRC(false))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

func (p *partition) pack(c *cell) {
	var hasRare uint64
	if c.rare != nil {
		hasRare, p.rares = 1, append(p.rares, c.rare)
	}
	b := p.packing
	for _, n := range [...]uint64{
		uint64(c.role), hasRare, uint64(c.sources), uint64(c.marks), uint64(c.category), uint64(c.evidence),
		uint64(c.inputs), uint64(c.rolled), uint64(c.hits), uint64(len(c.visits)), uint64(c.newest), uint64(len(c.form)),
		uint64(c.assumed),
	} {
		b = binary.AppendUvarint(b, n)
	}
	b = append(b, c.form...)
	for _, v := range c.visits {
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

// unpack reads the first cell of b, and returns the rest.
func (p *partition) unpack(b []byte) (*cell, []byte) {
	var f [13]uint64
	for i := range f {
		n, size := binary.Uvarint(b)
		f[i], b = n, b[size:]
	}
	c := &cell{role: role(f[0]), form: string(b[:f[11]])}
	c.facts = facts{
		sources: sourceSet(f[2]), marks: marks(f[3]), category: claim(f[4]), evidence: uint8(f[5]),
		inputs: int64(f[6]), rolled: int64(f[7]), hits: int64(f[8]), newest: int64(f[10]),
		assumed: assumedTime(f[12]),
	}
	if f[1] != 0 {
		c.rare, p.rares = p.rares[0], p.rares[1:]
	}
	b, c.visits = b[f[11]:], make(visits, f[9])
	for i := range c.visits {
		c.visits[i], b = visit(binary.BigEndian.Uint64(b)), b[8:]
	}
	return c, b
}

// drain empties the partition. It returns one cell for each form and role, sorted by key and role.
func (p *partition) drain(limit int) ([]*cell, error) {
	cells, err := p.unpackAll(limit)
	if err != nil {
		return nil, fmt.Errorf("unpacking the catalog: %w", err)
	}
	*p = partition{}
	slices.SortFunc(cells, func(a, b *cell) int {
		if order := strings.Compare(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.role, b.role), strings.Compare(a.form, b.form))
	})
	merged := cells[:0]
	for _, c := range cells {
		if n := len(merged) - 1; n >= 0 && merged[n].role == c.role && merged[n].form == c.form {
			merged[n].merge(&c.tally, limit)
		} else {
			merged = append(merged, c)
		}
	}
	return merged, nil
}

func (p *partition) unpackAll(limit int) (cells []*cell, err error) {
	cells = p.cached
	for _, c := range p.open {
		cells = append(cells, c)
	}
	if len(p.packing)+len(p.blocks) == 0 {
		return cells, nil
	}
	// Millions of packed cells may be one URL's, so they merge as they come.
	unpacked := map[cellID]*cell{}
	var plain []byte
	for i := range len(p.blocks) + 1 {
		if i == len(p.blocks) {
			plain = p.packing
		} else if plain, err = unpacker().DecodeAll(p.blocks[i], plain[:0]); err != nil {
			return nil, err
		}
		for rest := plain; len(rest) > 0; {
			var c *cell
			c, rest = p.unpack(rest)
			if held := unpacked[cellID{c.form, c.role}]; held != nil {
				held.merge(&c.tally, limit)
				continue
			}
			u, err := normalize.Parse(c.form)
			if err != nil {
				return nil, err
			}
			c.key = keyOf(u, c.form)
			unpacked[cellID{c.form, c.role}] = c
			cells = append(cells, c)
		}
	}
	return cells, nil
}
