package netpath

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"syscall"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// DetailNoLocalRoute marks a no-route failure that this machine's own routing table caused.
const DetailNoLocalRoute = "this machine has no route to the address"

// ErrExhausted is wrapped by the error of a dial for which this machine lacked a resource.
var ErrExhausted = errors.New("this machine cannot make another connection")

// Error is a failure that concerns one host. Any other error from a Path concerns the whole run.
type Error struct{ Kind, Phase, Detail string }

func (e *Error) Error() string { return e.Failure().String() }

// RunError returns err if it concerns the whole run, and nil if it concerns only one host.
func RunError(err error) error {
	if _, ofHost := errors.AsType[*Error](err); ofHost {
		return nil
	}
	return err
}

// Failure returns the error as it is recorded.
func (e *Error) Failure() *record.Failure {
	return &record.Failure{Kind: e.Kind, Phase: e.Phase, Detail: e.Detail}
}

// Unanswered reports whether the resolver left open if the name exists.
func (e *Error) Unanswered() bool {
	return e.Phase == record.PhaseDNS && (e.Kind == record.KindResolver || e.Kind == record.KindTimeout)
}

// Explain names an I/O error by its type. It drops the error's text, which can quote the peer.
func Explain(err error, phase string) *Error {
	e := &Error{Kind: record.KindProtocol, Phase: phase}
	var netErr net.Error
	errno := platform.Errno(err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &netErr) && netErr.Timeout(), errno == syscall.ETIMEDOUT:
		e.Kind = record.KindTimeout
	case platform.IsErrno(err, syscall.ECONNREFUSED):
		e.Kind = record.KindRefused
	case platform.IsErrno(err, syscall.ECONNRESET), platform.IsErrno(err, syscall.EPIPE):
		e.Kind = record.KindReset
	case platform.IsErrno(err, syscall.ENETUNREACH), platform.IsErrno(err, syscall.EHOSTUNREACH):
		e.Kind = record.KindNoRoute
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		e.Kind = record.KindClosed
	case errno != 0:
		e.Kind, e.Detail = record.KindNetwork, errno.Error()
	}
	return e
}

// shortages are the errors of a machine that has run out of something, for which no host must be blamed.
var shortages = []struct {
	errnos     []syscall.Errno
	text, hint string
}{
	{[]syscall.Errno{syscall.EMFILE, syscall.ENFILE},
		"too many open files", "Lower --concurrency, or raise the limit with ulimit -n"},
	{[]syscall.Errno{syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, syscall.EAGAIN},
		"no local port is free", "Lower --concurrency, or widen the range of ephemeral ports"},
	{[]syscall.Errno{syscall.ENOBUFS, syscall.ENOMEM},
		"no memory is left for sockets", "Lower --concurrency"},
}

// shortage returns the error for what this machine has run out of, or nil if err is another's fault.
func shortage(err error) error {
	for _, s := range shortages {
		for _, errno := range s.errnos {
			if platform.IsErrno(err, errno) || platform.LookupFailedWith(err, errno) {
				return fault.Errorf("%w: %s", ErrExhausted, s.text).WithHint("%s", s.hint)
			}
		}
	}
	return nil
}

// classifyError turns err into the host's failure, unless the run was stopped or this machine is at fault.
func classifyError(ctx context.Context, err error, phase string) error {
	if err := cmp.Or(context.Cause(ctx), shortage(err)); err != nil {
		return err
	}
	return Explain(err, phase)
}

// KindOf names err for --verbose, without text that could quote a peer. It is "" for nil.
func KindOf(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	} else if err != nil {
		return "fatal"
	}
	return ""
}
