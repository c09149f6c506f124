package stage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/watch"
)

// watchGCPercent keeps the heap of a resident process close to what it uses.
const watchGCPercent = 25

// watchForever streams samples. It is no stage: it stores nothing, and so needs no disk.
func watchForever(ctx context.Context, e *env.Env, p *watch.Prober, in record.Stream, metrics string) error {
	if e.Output.Save != "" || strings.EqualFold(e.Output.Form, pipe.FormURLs) {
		return fault.Usagef("--watch streams samples without end, so it takes neither --save nor -o urls").
			WithHint("Redirect its output instead")
	}
	out, err := pipe.OpenOutput(e)
	if err != nil {
		return err
	}
	poller, err := p.NewPoller(in)
	if err != nil {
		return err
	}
	poller.Warn = func(text string) { term.Say(e.Stderr, "probe-decrypt: %s", text) }
	debug.SetGCPercent(watchGCPercent)
	runtime.GOMAXPROCS(1) // each processor keeps memory of its own, and a node may have a hundred
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	errServe := errors.New("cannot serve metrics")
	if metrics != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", metrics)
		if err != nil {
			return fault.Errorf("%w: %w", errServe, err).
				WithHint("Give --metrics a free address, such as 127.0.0.1:9464")
		}
		poller.Metrics = watch.NewMetrics()
		server := &http.Server{
			Handler:      poller.Metrics.Handler(poller.MaxRoundTime()),
			ReadTimeout:  10 * time.Second,
			WriteTimeout: 10 * time.Second,
			IdleTimeout:  5 * time.Minute,
		}
		defer server.Close()
		go func() { stop(fmt.Errorf("%w: %w", errServe, server.Serve(listener))) }()
		e.Sayf("probe-decrypt: metrics at http://%s/metrics", listener.Addr())
	}
	switch err := poller.Run(ctx, sampleWriter(e, out)); {
	case errors.Is(context.Cause(ctx), errServe):
		return context.Cause(ctx)
	case !platform.IsErrno(err, syscall.EPIPE):
		return err
	}
	return nil
}

// sampleWriter returns a function that writes a sample at once.
func sampleWriter(e *env.Env, out *pipe.Writer) func(*record.Record) error {
	var line bytes.Buffer
	rows := term.NewCSV(&line, "at", "target", "mode", "basis", "issuer")
	return func(r *record.Record) (err error) {
		defer line.Reset()
		to := e.Stdout
		switch d := r.Decrypt; {
		case out.DropSkipped && r.Skip != nil:
			return nil
		case out.Form == pipe.FormCSV:
			err = errors.Join(rows.Add(record.Date(d.At), d.Target, string(d.Mode), d.Basis, d.Issuer), rows.Flush())
		case out.Form == pipe.FormTable && d.Failure != nil:
			term.Say(&line, "%s  %s  %-12s  %s %s", record.Date(d.At), d.Target, d.Mode, d.Failure.Kind, d.Failure.Detail)
		case out.Form == pipe.FormTable:
			term.Say(&line, "%s  %s  %-12s  %s", record.Date(d.At), d.Target, d.Mode, d.Issuer)
		default:
			err, to = record.Encode(&line, r), out.JSON(to)
		}
		if err == nil {
			_, err = to.Write(line.Bytes())
		}
		return err
	}
}
