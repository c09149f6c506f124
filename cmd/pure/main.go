// Command pure shows how a firewall behaves on the sites that its users really visit.
package main

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/pac"
)

func main() { os.Exit(execute(time.Now)) }

// execute runs the command line. It alone turns an error into words and an exit code.
func execute(now func() time.Time) int {
	if pac.IsWorker() {
		pac.Work()
		return fault.ExitDone
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process, unless a command has asked for it
	// A closed pipe becomes a write error instead of the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	e := &env.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Clock: now}
	cmd, err := newRoot(e).ExecuteContextC(ctx)
	if err == nil {
		return fault.ExitDone
	}
	_, hint := fault.Split(err)
	switch plain := fault.ExitCode(err) == fault.ExitFailed; {
	case e.Config == nil && plain: // cobra refused the command line
		err = fault.Usagef("%s", strings.Join(strings.Fields(err.Error()), " ")).
			WithHint("See `%s --help`", cmd.CommandPath())
	case ctx.Err() == nil && hint == "":
		err = fault.Errorf("%w", err).WithHint("See `%s --help`, and check the setup with `pure doctor`", cmd.CommandPath())
	}
	term.Say(os.Stderr, "%s: %v", cmd.CommandPath(), err)
	return fault.ExitCode(err)
}
