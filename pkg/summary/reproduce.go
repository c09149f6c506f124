package summary

import (
	"strings"

	"pure.example/pure/pkg/record"
)

// Reproduce returns a shell command that checks a record's URL again. A URL that a safety rule
// withholds gets none, since a typed URL carries no mark.
func Reproduce(r *record.Record) string {
	if Withheld(r) {
		return ""
	}
	command := "pure check " + shellWord(r.URL)
	if r.PVP == nil {
		return command
	}
	switch kind, value, _ := strings.Cut(r.PVP.Path, " "); kind {
	case "proxy", "pac", "interface": // each has a flag of its name
		command += " --" + kind + " " + shellWord(value)
	}
	return command
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
