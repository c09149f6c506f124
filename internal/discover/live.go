package discover

import (
	"context"
	"errors"
	"io"
	"time"

	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/sources/logs"
)

// pipeGrace is how long a pipe is read after a signal. Ctrl-C reaches tcpdump too, which only then
// writes its last packets, or even its first.
const pipeGrace = time.Second

// live reports whether a source goes on until --for ends or a signal comes.
func (d *discovery) live() bool { return len(d.Listen)+len(d.Span) > 0 }

// prepareLive does now what could fail only after hours of listening.
func (d *discovery) prepareLive(ctx context.Context) error {
	if !d.live() {
		return nil
	}
	d.heardLive = true
	if err := pipe.CheckRoom(d.env); err != nil {
		return err
	}
	return d.env.LoadThreats(ctx)
}

// afterSignal waits for a capture on a pipe, which a signal ends normally. Any other read is
// abandoned, since one from a pipe cannot be interrupted.
func (d *discovery) afterSignal(done <-chan error) (err error) {
	select {
	case err = <-done:
	case <-time.After(pipeGrace):
		if d.pipedCapture.Load() {
			err = <-done
		}
	}
	if err == nil && !d.pipedCapture.Load() {
		return pipe.ErrStopped
	}
	return err
}

func readCapture(ctx context.Context, d *discovery, r io.Reader) error {
	if !d.piped {
		return d.captures.Read(ctx, r, d.run, d.Add)
	}
	if err := pipe.CheckRoom(d.env); err != nil {
		return err
	}
	d.pipedCapture.Store(true)
	if d.For > 0 && len(d.APIs) == 0 && !d.live() { // otherwise --for applies to those
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.For)
		defer cancel()
	}
	out, in := io.Pipe()
	defer out.Close()
	go func() {
		_, err := io.Copy(in, r)
		if ctx.Err() != nil { // the signal has cut off a compressor too
			err = nil
		}
		_ = in.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(pipeGrace, func() { _ = in.Close() }) })()
	err := d.captures.Read(context.WithoutCancel(ctx), out, d.run, d.Add)
	if ctx.Err() != nil {
		d.run.Notef("the capture on the pipe was stopped; what came before was read")
	}
	return err
}

// readLive runs the live sources side by side.
func (d *discovery) readLive(ctx context.Context) error {
	if d.For > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.For)
		defer cancel()
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	ended, sources := make(chan error), 0
	start := func(read func() error) {
		sources++
		go func() { ended <- read() }()
	}
	if len(d.Listen) > 0 {
		start(func() error {
			ready := func(address string) { d.env.Sayf("discover: listening on %s", address) }
			return logs.Listen(running, d.Listen, d.env.Config.Logs, d.run, d.Add, ready)
		})
	}
	if len(d.Span) > 0 {
		start(func() error {
			ready := func(name string) { d.env.Sayf("discover: capturing on %s", name) }
			return d.captures.Span(running, d.Span, d.run, d.Add, ready)
		})
	}
	var failures []error
	for left := sources; left > 0; left-- {
		err := <-ended
		if err != nil && ctx.Err() == nil {
			stop()
			for range left - 1 {
				<-ended
			}
			return err
		} else if err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) == sources {
		return errors.Join(failures...)
	}
	// A source that received nothing must not discard what the other has gathered.
	for _, err := range failures {
		d.run.Notef("%v", err)
	}
	return nil
}
