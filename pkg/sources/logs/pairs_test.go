package logs

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestATemplateChangesNoResult(t *testing.T) {
	index := newKeyIndex([]string{"", "a", "url", "type"})
	pieces := []string{
		`a=1 `, `a=12 `, `url="x y" `, `url="x\" a=2" `, `type=t `, `other="a long value that spans words" `, `b= `,
		`"`, `\`, `=`, ` `, `,`, `a`, `type="t",`,
	}
	read := func(r *pairReader, line []byte, separator byte, most int) (found [][4]int) {
		r.each(index, line, 0, separator, func(field, from, end, after int) bool {
			found = append(found, [4]int{field, from, end, after})
			return len(found) < most
		})
		return found
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		var seasoned pairReader
		usual := make([]int, random.IntN(14))
		for i := range usual {
			usual[i] = random.IntN(7)
		}
		for range 2 * templateUses {
			var line []byte
			for _, piece := range usual {
				if random.IntN(8) == 0 {
					line = append(line, pieces[random.IntN(len(pieces))]...)
				}
				if random.IntN(8) > 0 {
					line = append(line, pieces[piece]...)
				}
			}
			line = line[:max(0, len(line)-random.IntN(4))]
			separator, most := "     ,"[random.IntN(6)], 1+random.IntN(30)
			got, want := read(&seasoned, line, separator, most), read(&pairReader{}, line, separator, most)
			if !slices.Equal(got, want) {
				t.Fatalf("%q after %q: got %v, want %v", line, seasoned.template, got, want)
			}
		}
	}
}
