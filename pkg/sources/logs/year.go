package logs

import (
	"cmp"
	"slices"
	"time"
)

// yearJump is a step between two times that only a wrong year explains.
const yearJump = 300 * day

// yearless sums up the times without a year in one block of a log.
type yearless struct {
	block               int
	first, last, newest int64
	jumped              bool // the times went back by about a year
}

// years is what one worker has seen of a log's times.
type years struct {
	block       int // the number of the block that is being parsed
	blocks      []yearless
	newestDated int64
}

func (y *years) addYearless(at int64) {
	if n := len(y.blocks); n == 0 || y.blocks[n-1].block != y.block {
		y.blocks = append(y.blocks, yearless{block: y.block, first: at})
	}
	b := &y.blocks[len(y.blocks)-1]
	b.jumped = b.jumped || b.last-at > yearJump
	b.last, b.newest = at, max(b.newest, at)
}

// logEnd returns when a log ended, if its dates show that some times without a year were taken for
// newer than they are. Otherwise it returns 0.
func logEnd(parsers []parser) int64 {
	var blocks []yearless
	var newestDated int64
	for i := range parsers {
		blocks = append(blocks, parsers[i].years.blocks...)
		newestDated = max(newestDated, parsers[i].years.newestDated)
	}
	slices.SortFunc(blocks, func(a, b yearless) int { return cmp.Compare(a.block, b.block) })
	var all yearless
	for _, b := range blocks {
		all.jumped = all.jumped || b.jumped || all.last-b.first > yearJump
		all.last, all.newest = b.last, max(all.newest, b.newest)
	}
	var end int64
	if all.jumped { // the log runs on past today's date, so it did that in an earlier year
		end, all.newest = all.last, all.last
	}
	for newestDated != 0 && all.newest-newestDated > yearJump {
		all.newest = time.Unix(all.newest, 0).UTC().AddDate(-1, 0, 0).Unix()
		end = all.newest
	}
	return end
}
