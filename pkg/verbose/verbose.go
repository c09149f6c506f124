// Package verbose writes the lines of --verbose. It has a logger of its own, since libraries write
// unredacted text to the default one.
package verbose

import (
	"io"
	"log/slog"
)

var logger *slog.Logger

// Start sends the lines to w, each with the command's name. Call it before any work begins.
func Start(w io.Writer, command string) {
	logger = slog.New(slog.NewTextHandler(w, nil)).With("command", command)
}

// On reports whether lines are written. A hot path asks before it builds its arguments.
func On() bool { return logger != nil }

// Log writes an event with pairs of keys and values. A URL must have passed the secrets rule, and
// no value may hold a secret, an identity, or traffic that the anonymity rule has not released.
func Log(event string, pairs ...any) {
	if logger != nil {
		logger.Info(event, pairs...)
	}
}
