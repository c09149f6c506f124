// Package fault holds the errors that carry an exit code, and a hint for the user.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// The exit codes.
const (
	ExitDone       = 0
	ExitFailed     = 1
	ExitUsage      = 2
	ExitRefused    = 3
	ExitUnrestored = 4
	ExitUnexpected = 5
)

// Error is a failure with its exit code.
type Error struct {
	Code int
	Err  error
	Hint string // what the user can do, as a sentence; may be empty
}

// Error gives the hint on a line of its own.
func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Err.Error()
	}
	return e.Err.Error() + "\n" + e.Hint
}

func (e *Error) Unwrap() error { return e.Err }

// WithHint returns e with a hint.
func (e *Error) WithHint(format string, args ...any) error {
	return &Error{e.Code, e.Err, fmt.Sprintf(format, args...)}
}

// Errorf reports a plain failure, to which a hint can be added.
func Errorf(format string, args ...any) *Error {
	return &Error{Code: ExitFailed, Err: fmt.Errorf(format, args...)}
}

// Usagef reports wrong usage or a wrong config.
func Usagef(format string, args ...any) *Error {
	return &Error{Code: ExitUsage, Err: fmt.Errorf(format, args...)}
}

// Unrestoredf reports a bench that is not fully restored.
func Unrestoredf(format string, args ...any) *Error {
	return &Error{Code: ExitUnrestored, Err: fmt.Errorf(format, args...)}
}

// Unexpectedf reports a firewall or bench that did not behave as expected.
func Unexpectedf(format string, args ...any) *Error {
	return &Error{Code: ExitUnexpected, Err: fmt.Errorf(format, args...)}
}

// Refusal is a gate's refusal. The command changed nothing on the bench.
type Refusal struct{ Gate, Figures, Hint string }

func (r *Refusal) Error() string {
	return fmt.Sprintf("refused by the %s gate: %s\n%s", r.Gate, r.Figures, r.Hint)
}

// ExitCode returns the exit code for err. Of joined errors the gravest decides, and an unrestored
// bench outranks all else.
func ExitCode(err error) int {
	if err == nil {
		return ExitDone
	}
	codes := map[int]bool{}
	walk(err, func(code int, _ string) { codes[code] = true })
	for _, code := range []int{ExitUnrestored, ExitUnexpected, ExitRefused, ExitUsage} {
		if codes[code] {
			return code
		}
	}
	return ExitFailed
}

// Split returns the text of err without its hints, and the first hint or "".
func Split(err error) (message, hint string) {
	message = err.Error()
	walk(err, func(_ int, own string) {
		if own != "" {
			message, hint = strings.Replace(message, "\n"+own, "", 1), cmp.Or(hint, own)
		}
	})
	return message, hint
}

// walk calls see for each Error and Refusal in the tree of err.
func walk(err error, see func(code int, hint string)) {
	switch e := err.(type) { //nolint:errorlint // this is the walk that errors.As makes, for every match
	case *Error:
		see(e.Code, e.Hint)
	case *Refusal:
		see(ExitRefused, e.Hint)
	case interface{ Unwrap() []error }:
		for _, joined := range e.Unwrap() {
			walk(joined, see)
		}
	}
	if inner := errors.Unwrap(err); inner != nil {
		walk(inner, see)
	}
}
