package term

import (
	"fmt"
	"io"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Summary is a stage's closing account.
type Summary struct {
	Stage    string
	Read     int64 // 0 for a stage that makes its own records
	Kept     int64
	Skipped  map[string]int64 // by reason
	Snapshot string
	Result   string // in words, if the stage gives one
	record.Report
}

// Print writes the summary.
func (s Summary) Print(w io.Writer) {
	line := fmt.Sprintf("%s: kept %d", s.Stage, s.Kept)
	if s.Read > 0 {
		line = fmt.Sprintf("%s: read %d, kept %d", s.Stage, s.Read, s.Kept)
	}
	var skipped int64
	for _, n := range s.Skipped {
		skipped += n
	}
	line += fmt.Sprintf(", skipped %d", skipped)
	if skipped > 0 {
		line += " (" + result.Figures(s.Skipped) + ")"
	}
	lines := append([]string{line + "; snapshot " + ShortID(s.Snapshot)}, s.Notes...)
	if figures := result.Figures(s.Counts); figures != "" {
		lines = append(lines, figures)
	}
	if len(s.Flags) > 0 {
		lines = append(lines, "flags: "+strings.Join(s.Flags, ", "))
	}
	if s.Result != "" {
		Say(w, "%s: %s", s.Stage, s.Result)
	}
	Say(w, "%s", strings.Join(lines, "\n"))
}
