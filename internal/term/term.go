// Package term writes for people: tables, CSV, summaries and progress. Whatever text it is given
// stays text.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"pure.example/pure/pkg/record"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Say writes a message in one piece, so that the stages of a pipeline do not mix their lines.
// Lines after the first are indented, so that none can pass for another command's message.
func Say(w io.Writer, format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	for i, line := range lines {
		lines[i] = record.Escape(line)
	}
	_, _ = io.WriteString(w, StyleOf(w).Apply(strings.Join(lines, "\n  "))+"\n") // there is nowhere to report this
}

// ShortID returns enough of a hash to name it.
func ShortID(id string) string {
	id = strings.TrimPrefix(id, "sha256:")
	return id[:min(len(id), 12)]
}
