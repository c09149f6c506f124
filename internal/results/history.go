package results

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

// stored is a result in the store.
type stored struct {
	result.Line
	snap store.Snapshot
}

// History lists the scope's stored results, the oldest first. With last above 0, only so many of the newest.
func History(e *env.Env, last int) error {
	all, err := readHistory(e)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		e.Sayf("history: scope %s has stored no result yet", e.Config.Scope)
	}
	if last > 0 {
		all = all[max(len(all)-last, 0):]
	}
	header := []string{
		"at", "command", "verdict", "tested", "decrypted", "cost", "grade", "capacity", "open", "result", "headline",
	}
	return pipe.List(e, pipe.Each(linesOf(all)), header, historyRow)
}

func historyRow(l result.Line) []string {
	var tested, decrypted, cost, capacity string
	if l.Wanted > 0 {
		tested = result.Percent(l.Share)
	}
	if l.Decrypted != nil {
		decrypted = result.Percent(*l.Decrypted)
	}
	if l.FirstByte != nil {
		cost = fmt.Sprintf("%.1f ms", l.FirstByte.Median)
	}
	if c := l.Connections; c != nil {
		capacity = fmt.Sprintf("%.0f/s", c.Value)
		if c.AtLeast {
			capacity = "at least " + capacity
		}
	}
	return []string{
		record.Date(l.At), l.Command, string(l.Verdict), tested, decrypted, cost, string(l.Grade),
		capacity, strconv.Itoa(l.Open), term.ShortID(l.Result), l.Headline,
	}
}

func linesOf(all []stored) []result.Line {
	lines := make([]result.Line, len(all))
	for i, s := range all {
		lines[i] = s.Line
	}
	return lines
}

// readHistory returns the scope's results in the order in which they were stored.
func readHistory(e *env.Env) ([]stored, error) {
	snaps, err := e.Store.List(e.Config.Scope, store.KindFile)
	if err != nil {
		return nil, err
	}
	var all []stored
	for _, snap := range snaps {
		if snap.About["verdict"] == "" {
			continue
		}
		s := stored{snap: snap}
		err := json.Unmarshal([]byte(snap.About[pipe.AboutLine]), &s.Line)
		if err != nil { // the first release stored no lines
			res, err := s.read(e)
			if err != nil {
				return nil, err
			}
			s.Line = res.Line()
		}
		s.At, s.Command, s.Result = snap.At, strings.TrimSuffix(snap.Stage, pipe.ResultSuffix), snap.Snapshot
		all = append(all, s)
	}
	return all, nil
}

// records returns the snapshot of the records that the result was made from.
func (s stored) records() string { return s.snap.About[pipe.AboutRecords] }

func (s stored) read(e *env.Env) (*result.Result, error) {
	content, err := e.Store.Open(s.snap)
	if err != nil {
		return nil, err
	}
	res, _, err := report.ReadResult(content)
	return res, err
}
