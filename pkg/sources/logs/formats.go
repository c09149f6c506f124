package logs

import (
	"bytes"
	"time"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/sources"
)

// maxHeader is how far into a line its signature may lie.
const maxHeader = 2 << 10

// format is a log syntax with a parser in Go. Most vendors need none: see Vendor.
type format struct {
	vendor string // empty where parse looks the vendor up
	anchor byte   // a byte of the signature
	// parse reports whether the anchor at line[at] belongs to the signature, and only then fills
	// p.event. It leaves the event empty for a record that names no URL.
	parse func(p *parser, line []byte, at int) bool
}

var formats = []format{
	{"Cisco FTD and ASA", '%', parseCisco},
	{"Cisco FTD and ASA", '|', parseFTDCEF},
	{"PAN-OS", ',', parsePANCSV},
	{"PAN-OS", '|', parsePANCEF},
	{"PAN-OS", '|', parsePANLEEF},
	{"FortiGate", '=', parseFortiGate},
	{"FortiGate", '|', parseFortiGateCEF},
	{"Prisma Access", ',', parsePANServiceCSV},
	{"Check Point", '[', parseCheckPoint},
	{"Check Point", '|', parseCheckPointCEF},
	{"Check Point", '|', parseCheckPointSplunk},
	{"", '.', parseSquid},
	{"Squid", '[', parseSquidCommon},
	{"Zeek", '#', parseZeekHeader},
	{"Zeek", '\t', parseZeekRow},
	{"Zscaler", '\t', parseZscalerTabs},
	{"Zscaler", '|', parseZscalerCEF},
	{"Umbrella", ',', parseUmbrella},
	{"", '{', parseJSON},
	{"", '=', parseVendorPairs},
	{"", '|', parseVendorCEF},
	{"", '|', parseOrdinaryCEF},
}

// anchored holds, for each byte, the formats that it anchors. parseJSON refers back to it,
// so it cannot have an initialiser.
var anchored [256][]format

func init() {
	for _, f := range formats {
		anchored[f.anchor] = append(anchored[f.anchor], f)
	}
}

// parser is one worker's state. Once its buffers have grown, it allocates nothing for a line.
type parser struct {
	event
	tally
	now     time.Time
	undated int64 // the time of a record that has none
	batch   []sources.Sighting
	arena   []byte // text that the batch points to

	categories harm.Memo
	years      years
	number     uint16 // the log's, for Sighting.Yearless

	order    dateOrder
	lastDate cachedDate

	vendors     vendorSet // nil means the built-in ones
	own         vendorSet // the user's
	ownVerdicts []verdictWord
	chosen      [len(roles)]string // the names that the user gave
	chosenNames *Vendor
	fields      namedFields // of a record with names
	layout      layout
	values      values
	memos       [128]keyMemo

	lastQuestion, lastAsker []byte // of a resolver's log

	pairs      pairReader
	ftdKeys    [64][]byte // the last record's keys, each with its ": "
	json       jsonWalker
	envelopes  int      // how many collectors' envelopes the record lies in
	zeekFields [][]byte // the columns of the last header
}

// parse adds the sighting in line, if any, to the batch. Headers vary too much to be parsed, so
// the first signature outside quotes decides: one that a user typed into a URL comes later.
func (p *parser) parse(line []byte) outcome {
	if len(line) > input.MaxLine {
		return tooLong
	}
	if !p.recognise(line) {
		return unrecognised
	}
	result := p.addSighting()
	p.event = event{}
	return result
}

// recognise fills the event from line, if it is of a known format.
func (p *parser) recognise(line []byte) bool {
	switch {
	case len(line) == 0:
		return false
	case p.own != nil && p.recogniseOwn(line):
		return true
	case p.layout.syntax != "" && p.readLikeLast(line), p.recogniseAnchored(line):
		return true
	}
	// The text in a JSON record's strings has been looked at where it is a collector's.
	return line[0] != '{' && (p.parseVendorText(line) || p.parseQuotedPairs(line) || p.parseOrdinaryPairs(line))
}

func (p *parser) recogniseAnchored(line []byte) bool {
	for at := 0; at < min(len(line), maxHeader); at++ {
		if line[at] == '"' {
			at = closingQuote(line, at+1)
			continue
		}
		for _, f := range anchored[line[at]] {
			parsed := f.parse(p, line, at)
			if parsed {
				p.noteVendor(f.vendor)
				return true
			}
		}
	}
	p.event = event{} // a parser that has declined may have begun to fill it
	return false
}

// closingQuote returns the index of the first quote from line[from] on that no backslash
// escapes, or len(line).
func closingQuote(line []byte, from int) int {
	for at := from; ; at++ {
		n := bytes.IndexByte(line[at:], '"')
		if n < 0 {
			return len(line)
		}
		at += n
		if !escaped(line, at) {
			return at
		}
	}
}
