package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Text writes the result for a terminal.
func Text(w io.Writer, res *result.Result) error {
	_, err := io.WriteString(w, text(res, true))
	return err
}

// Brief returns Text for the end of a command: only findings that decide the verdict have their details.
func Brief(res *result.Result) string { return strings.TrimSuffix(text(res, false), "\n") }

func text(res *result.Result, whole bool) string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(record.Escape(fmt.Sprintf(format, args...)) + "\n") }
	line("%s", VerdictLine(res))
	for _, fact := range Facts(res) {
		line("%s: %s", fact.Name, fact.Text)
	}
	for _, f := range res.Findings {
		if whole {
			line("")
		}
		line("%s", findingLine(f))
		for _, fact := range Details(f) {
			if whole || fact.Name == "hosts" || f.Severity.Decisive() && fact.Name != "reproduce" {
				line("  %s: %s", fact.Name, fact.Text)
			}
		}
	}
	return b.String()
}

// Compact writes the verdict, a command's own details and each finding in few lines, for a reader who knows
// what was asked for.
func Compact(w io.Writer, res *result.Result, details func(io.Writer) error) error {
	_, err := fmt.Fprintf(w, "%s\n\n", record.Escape(VerdictLine(res)))
	err = cmp.Or(err, details(w))
	var lines []string
	for _, f := range res.Findings {
		lines = append(lines, findingLine(f))
		for _, fact := range Details(f) {
			if f.Severity != result.SeverityNote && (fact.Name == "evidence" || fact.Name == "remedy") {
				lines = append(lines, "  "+fact.Name+": "+fact.Text)
			}
		}
	}
	for _, line := range lines {
		_, writeErr := fmt.Fprintln(w, record.Escape(line))
		err = cmp.Or(err, writeErr)
	}
	return err
}

// VerdictLine returns the verdict with the headline. It is not escaped.
func VerdictLine(res *result.Result) string {
	return strings.ToUpper(string(res.Verdict)) + ": " + res.Headline
}

func findingLine(f result.Finding) string {
	return fmt.Sprintf("%s %s: %s", f.Severity, Label(f), f.Title)
}
