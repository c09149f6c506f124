package lists

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// MaxTop is the size of the largest top list, unpacked. Majestic's million has 80 MiB.
const MaxTop = 512 << 20

// Cut says which rows of a top list are wanted.
type Cut struct {
	MinRank  int      `mapstructure:"min_rank"`
	MaxRank  int      `mapstructure:"max_rank"` // 0: no limit
	Suffixes []string `mapstructure:"suffixes"` // such as br or co.uk
}

func (c Cut) includes(rank int, host []byte) bool {
	return rank >= c.MinRank && (c.MaxRank == 0 || rank <= c.MaxRank) &&
		(len(c.Suffixes) == 0 || slices.ContainsFunc(c.Suffixes, func(suffix string) bool {
			return strings.HasSuffix("."+strings.ToLower(string(host)), "."+strings.ToLower(strings.Trim(suffix, "*.")))
		}))
}

// Top is a top list, or Microsoft 365's endpoints, as text.
type Top struct {
	record.List // no file holds its own id or date; an unknown date stays unknown
	Text        []byte
}

// notices holds the credit that a list's terms ask for, beside Tranco's.
var notices = map[string]string{
	"majestic": "The Majestic Million, https://majestic.com/reports/majestic-million, CC BY 3.0.",
}

// Emit emits the rows that cut takes, and notes the list's credit.
func (t Top) Emit(cut Cut, run *record.Run, emit sources.Emit) error {
	sum := sha256.Sum256(t.Text)
	list := t.List
	list.SHA256 = hex.EncodeToString(sum[:])
	var at int64
	if date, err := time.Parse(time.DateOnly, list.Date); err == nil {
		at = date.Unix()
	} else {
		list.Date = ""
		run.Notef("a top list has no date, so plan will refuse it: give its date with --list-date")
	}
	rows := topRows
	if isM365(t.Text) {
		rows = m365Rows
	}
	batch := make([]sources.Sighting, 0, batchSize)
	var taken, outside int64
	skipped, err := rows(t.Text, func(rank int, name []byte) {
		scheme, host, hasScheme := bytes.Cut(name, []byte("://"))
		if !hasScheme {
			scheme, host = []byte("https"), name
		}
		if !cut.includes(rank, host) {
			outside++
			return
		}
		batch = append(batch, sources.Sighting{
			URL: slices.Concat(scheme, []byte("://"), host), At: at, Rank: int32(rank), List: &list,
			Source: record.SourceCurated, Evidence: record.EvidenceList, SchemeGuessed: !hasScheme,
		})
		taken++
		if len(batch) == batchSize {
			emit(batch)
			batch = batch[:0]
		}
	})
	if err != nil {
		return err
	}
	emit(batch)
	run.Count("top-list entries", taken)
	run.Count("top-list entries outside the cut", outside)
	run.Count("top-list lines that name no host", skipped)
	if list.Name == "tranco" {
		run.Notef("%s", trancoNotice(list))
	} else if notice := notices[list.Name]; notice != "" {
		run.Notef("%s", notice)
	}
	return nil
}

// SniffTop reports whether the first bytes of a file are a top list's or Microsoft 365's.
func SniffTop(head []byte) bool {
	if isM365(head) {
		return true
	}
	var rows, rises int64
	last := math.MaxInt
	skipped, err := topRows(head, func(rank int, _ []byte) {
		if rank > last {
			rises++
		}
		rows, last = rows+1, rank
	})
	// Numbers that never rise are counts of visits, with the most visited site first.
	return err == nil && rows > 0 && skipped <= maxTitle+rows/10 && (rows == 1 || rises > 0) && !isTrafficReport(head)
}

// NameOf returns the name of a list that its text identifies, else "top-list". Tranco's and
// Umbrella's files look alike.
func NameOf(text []byte) string {
	switch head := bytes.ToLower(text[:min(len(text), 4096)]); {
	case isM365(text):
		return "m365"
	case bytes.Contains(head, []byte("globalrank")) && bytes.Contains(head, []byte("refsubnets")):
		return "majestic"
	}
	return "top-list"
}
