package logs

import (
	"encoding/binary"
	"math/bits"
)

// keyIndex numbers the keys that a format reads. It rejects most other keys with one load.
type keyIndex struct {
	keys  []string
	slots [2048]uint8
}

// newKeyIndex numbers keys by their place. The first is unused: 0 stands for any other key.
func newKeyIndex(keys []string) *keyIndex {
	x := &keyIndex{keys: keys}
	for n := uint8(1); int(n) < len(keys); n++ {
		slot := x.slot([]byte(keys[n]))
		for x.slots[slot] != 0 {
			slot = (slot + 1) % uint(len(x.slots))
		}
		x.slots[slot] = n
	}
	return x
}

func (x *keyIndex) slot(key []byte) uint {
	return (uint(len(key))*613 + uint(key[0])*37 + uint(key[len(key)-1])) % uint(len(x.slots))
}

func (x *keyIndex) lookup(key []byte) int {
	if len(key) == 0 {
		return 0
	}
	for slot := x.slot(key); ; slot = (slot + 1) % uint(len(x.slots)) {
		if n := x.slots[slot]; n == 0 || x.keys[n] == string(key) {
			return int(n)
		}
	}
}

// pair is the place of a key=value or key="value" pair in its line.
type pair struct {
	field     int // the key's number, or 0
	start     int
	value     int // after the "="
	from, end int // of the value, without its quotes
	after     int // where the next pair starts
}

// cutValue finds the bounds of the value that starts at line[value], and the start of the next pair.
func cutValue(line []byte, value int, separator byte) (from, end, after int) {
	if line[value] == '"' {
		from, end = value+1, find(line, value+1, '"')
		// A value may hold raw quotes as well as escaped ones.
		for end < len(line) && (end+1 < len(line) && line[end+1] != separator || line[end-1] == '\\' && escaped(line, end)) {
			end = find(line, end+1, '"')
		}
		after = end + 2
	} else {
		from, end = value, find(line, value, separator)
		after = end + 1
	}
	for after < len(line) && line[after] == ' ' {
		after++
	}
	return from, end, after
}

const (
	// templateUses is how many lines are read with one template, which so follows a log that changes.
	templateUses = 256
	// maxTemplate is the longest line that becomes a template.
	maxTemplate = 4 << 10
)

// pairReader reads lines of pairs. A device writes its keys in one order and repeats most values, so each line
// is compared with an earlier one, the template, and only the pairs that differ are parsed.
type pairReader struct {
	template  []byte
	separator byte
	usesLeft  int
	pairs     []pair      // the template's
	pairAt    []uint16    // by offset in the template, the first pair that the byte there bears on
	wanted    []uint16    // by pair, the first from there on whose key has a number
	following [256]uint16 // by a key's number, the pair after its own; 0 if the template lacks the key
	learning  []pair
}

// each yields the pairs from line[at] on whose keys are in the index, which must be the same in every call.
func (r *pairReader) each(x *keyIndex, line []byte, at int, separator byte,
	yield func(field, from, end, after int) bool,
) {
	learn, known := r.usesLeft <= 0 && len(line) <= maxTemplate, r.pairs
	if learn || separator != r.separator {
		known, r.learning = nil, r.learning[:0]
	}
	for i := 0; at < len(line); {
		var field, value int
		if i < len(known) {
			shift := at - known[i].start
			same := known[i].start + commonPrefix(line[at:], r.template[known[i].start:])
			differs := max(i, int(r.pairAt[same]))
			for i = int(r.wanted[i]); i < differs; i = int(r.wanted[i+1]) {
				if p := &known[i]; !yield(p.field, p.from+shift, p.end+shift, p.after+shift) {
					return
				}
			}
			p := &known[differs]
			i, at = differs, p.start+shift
			if p.value <= same {
				i, field, value = i+1, p.field, p.value+shift
			}
		}
		if value == 0 {
			value = find(line, at, '=') + 1
			field = x.lookup(line[at : value-1])
			if next := r.following[uint8(field)]; next != 0 {
				i = int(next)
			}
		}
		if value >= len(line) {
			break
		}
		from, end, after := cutValue(line, value, separator)
		if learn {
			r.learning = append(r.learning, pair{field, at, value, from, end, after})
		}
		if field != 0 && !yield(field, from, end, after) {
			return
		}
		at = after
	}
	r.usesLeft--
	if learn {
		r.setTemplate(line, separator)
	}
}

// setTemplate takes the line whose pairs are in r.learning.
func (r *pairReader) setTemplate(line []byte, separator byte) {
	r.template, r.separator, r.usesLeft = append(r.template[:0], line...), separator, templateUses
	r.pairs, r.learning = r.learning, r.pairs
	r.pairAt, r.wanted, r.following = r.pairAt[:0], r.wanted[:0], [256]uint16{}
	for i, p := range r.pairs {
		// The line's end may have ended the last pair, so that one never counts as the same.
		last := i == len(r.pairs)-1
		for len(r.pairAt) <= p.after || last && len(r.pairAt) <= len(line) {
			r.pairAt = append(r.pairAt, uint16(i))
		}
		for (last || p.field != 0) && len(r.wanted) <= i {
			r.wanted = append(r.wanted, uint16(i))
		}
		if p.field != 0 {
			r.following[uint8(p.field)] = uint16(i + 1)
		}
	}
}

// commonPrefix returns how many bytes a and b start with in common.
func commonPrefix(a, b []byte) int {
	size, n := min(len(a), len(b)), 0
	for ; n+16 <= size; n += 16 {
		x, y := (*[16]byte)(a[n:n+16:n+16]), (*[16]byte)(b[n:n+16:n+16])
		if differ := binary.LittleEndian.Uint64(x[:8]) ^ binary.LittleEndian.Uint64(y[:8]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
		if differ := binary.LittleEndian.Uint64(x[8:]) ^ binary.LittleEndian.Uint64(y[8:]); differ != 0 {
			return n + 8 + bits.TrailingZeros64(differ)/8
		}
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}
