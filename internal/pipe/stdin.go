package pipe

import (
	"context"
	"io"
	"os"
	"slices"

	"pure.example/pure/internal/env"
)

// Stdin returns standard input such that a read which waits on a pipe ends with ctx.
func Stdin(ctx context.Context, e *env.Env) io.Reader {
	if f, ok := e.Stdin.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return f
		}
	}
	return &interruptible{ctx: ctx, r: e.Stdin, done: make(chan error, 1)}
}

type interruptible struct {
	ctx  context.Context
	r    io.Reader
	buf  []byte // our own, since an abandoned read may still fill it
	done chan error
}

func (i *interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	i.buf = slices.Grow(i.buf[:0], len(p))[:len(p)]
	var n int
	go func() {
		var err error
		n, err = i.r.Read(i.buf)
		i.done <- err
	}()
	select {
	case err := <-i.done:
		return copy(p, i.buf[:n]), err
	case <-i.ctx.Done():
		return 0, i.ctx.Err()
	}
}
