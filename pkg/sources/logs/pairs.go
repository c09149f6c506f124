package logs

import "encoding/binary"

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

// keyGuess is the key that the last line had at some place, with its "=". A device writes its keys
// in one order, so comparing two words usually spares the search for the key's end and its look-up.
type keyGuess struct {
	words, masks  [2]uint64
	length, field int
}

func (g *keyGuess) holds(line []byte, at int) bool {
	if at+16 > len(line) {
		return false
	}
	b := (*[16]byte)(line[at:])
	return (binary.LittleEndian.Uint64(b[:8])^g.words[0])&g.masks[0]|
		(binary.LittleEndian.Uint64(b[8:])^g.words[1])&g.masks[1] == 0 && g.length > 0
}

func (g *keyGuess) learn(keyAndEquals []byte, field int) {
	var text, mask [16]byte
	if len(keyAndEquals) > len(text) {
		return
	}
	for i := range copy(text[:], keyAndEquals) {
		mask[i] = 0xff
	}
	for i := range g.words {
		g.words[i], g.masks[i] = binary.LittleEndian.Uint64(text[8*i:]), binary.LittleEndian.Uint64(mask[8*i:])
	}
	g.length, g.field = len(keyAndEquals), field
}

// pairs reads the key=value and key="value" pairs of lines.
type pairs struct {
	guesses [64]keyGuess
	place   uint8 // the position of the next pair in its line
}

// next finds the first pair from line[next] on whose key is in the index. It returns the key's
// number or 0, the value's bounds, and where the pair after it starts.
func (ps *pairs) next(x *keyIndex, line []byte, next int, separator byte) (field, from, end, after int) {
	place := ps.place
	for field == 0 {
		guess := &ps.guesses[place%uint8(len(ps.guesses))]
		place++
		if guess.holds(line, next) {
			field, from = guess.field, next+guess.length
		} else {
			from = find(line, next, '=') + 1
			if from < len(line) {
				field = x.lookup(line[next : from-1])
				guess.learn(line[next:from], field)
			}
		}
		if from >= len(line) {
			return 0, 0, 0, len(line)
		}
		closer := separator
		if line[from] == '"' {
			from, closer = from+1, '"'
		}
		// This is find, which is too large to be inlined and is called for every pair.
		for end = from; ; end += 8 {
			if end+8 > len(line) {
				end = find(line, end, closer)
				break
			}
			if n := firstIn(line[end:end+8:end+8], closer); n < 8 {
				end += n
				break
			}
		}
		next = end + 1
		if closer == '"' {
			// A value may hold raw quotes as well as escaped ones.
			for end < len(line) && (end+1 < len(line) && line[end+1] != separator || line[end-1] == '\\' && escaped(line, end)) {
				end = find(line, end+1, '"')
			}
			next = end + 2
		}
		for next < len(line) && line[next] == ' ' {
			next++
		}
	}
	ps.place = place
	return field, from, end, next
}
