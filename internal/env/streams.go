package env

import (
	"fmt"
	"strings"
	"syscall"

	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// Sayf tells the user something that --quiet may hide.
func (e *Env) Sayf(format string, args ...any) {
	if !e.Config.Quiet {
		term.Say(e.Stderr, format, args...)
	}
}

// Printf writes our own text to standard output.
func (e *Env) Printf(format string, args ...any) error {
	_, err := fmt.Fprintf(e.Stdout, format, args...)
	return StdoutError(err)
}

// Answer writes a command's result for people to standard output, escaped for a terminal.
func (e *Env) Answer(format string, args ...any) error {
	var text strings.Builder
	term.Say(&text, format, args...)
	return e.Printf("%s", &text)
}

// StdoutError explains a failed write. A reader that stops early, as head does, is no failure.
func StdoutError(err error) error {
	switch {
	case platform.IsErrno(err, syscall.EPIPE):
		return nil
	case platform.IsErrno(err, syscall.ENOSPC), platform.IsErrno(err, syscall.EDQUOT):
		return fault.Errorf("%w", err).WithHint("Free some space, or send the output elsewhere")
	}
	return err
}
