package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fault"
)

// GuardCommand is the hidden command that runs Guard.
const GuardCommand = "run-guard"

const (
	guardBeat     = 250 * time.Millisecond
	guardPatience = 4 * time.Second // a load may keep every core busy
	stopGrace     = 3 * time.Second // between SIGTERM and SIGKILL
)

// Guard leads the load's process group, and kills it once pure stops writing to standard input:
// a process that is suspended or killed cannot do that itself.
func Guard(in io.Reader, out io.Writer) error {
	if syscall.Getpgrp() != os.Getpid() || os.Getenv(guardVariable) == "" {
		return fault.Usagef("only `pure run` starts this command")
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	kill := func() { _ = syscall.Kill(0, syscall.SIGKILL) }
	silence := time.AfterFunc(guardPatience, kill)
	beats := make([]byte, 64)
	for _, err := out.Write([]byte{0}); err == nil; _, err = in.Read(beats) {
		silence.Reset(guardPatience)
	}
	kill()
	return nil
}

const guardVariable = "RUN_GUARD_OF_PURE"

// guard is a running Guard.
type guard struct {
	cmd   *exec.Cmd
	beats io.Writer
	gone  chan struct{}
}

// startGuard returns once the guard is at its post, so that no load is ever without one.
func startGuard(env []string) (*guard, error) {
	self, err := ownProgram()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, GuardCommand)
	cmd.Args[0], cmd.Env = os.Args[0], append(env, guardVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	beats, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	g := &guard{cmd, beats, make(chan struct{})}
	if _, err := out.Read(make([]byte, 1)); err != nil {
		g.end()
		return nil, err
	}
	// Its end shows by its output. It is reaped only after the last signal, so the group's id stays ours.
	go func() {
		_, _ = io.Copy(io.Discard, out)
		close(g.gone)
	}()
	go func() {
		for err := error(nil); err == nil; time.Sleep(guardBeat) {
			_, err = beats.Write([]byte{0})
		}
	}()
	return g, nil
}

func (g *guard) signal(s syscall.Signal) { _ = syscall.Kill(-g.cmd.Process.Pid, s) }

// end kills all that is left in the group.
func (g *guard) end() {
	g.signal(syscall.SIGKILL)
	_ = g.cmd.Wait()
}

// runLoad runs a command until it or ctx ends. When it returns, no process of the command's group runs.
func runLoad(ctx context.Context, e *env.Env, command, env []string) error {
	g, err := startGuard(environmentWithoutSecrets(e))
	if err != nil {
		return fmt.Errorf("cannot start the command's guard: %w", err)
	}
	defer g.end()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, e.Stdout, e.Stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.cmd.Process.Pid}
	release, err := tether(cmd)
	if err == nil {
		defer release()
		err = cmd.Start()
	}
	if err != nil {
		return cannotRun(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err = <-ended:
	case <-g.gone:
		g.signal(syscall.SIGKILL)
		_ = cmd.Process.Kill() // it may have left the group
		<-ended
		return errUnguarded()
	case <-ctx.Done():
		g.signal(syscall.SIGTERM)
		select {
		case <-ended:
		case <-time.After(stopGrace):
			g.signal(syscall.SIGKILL)
			_ = cmd.Process.Kill()
			<-ended
		}
		return ctx.Err()
	}
	if err == nil {
		return nil
	}
	select { // a guard that strikes dies with the load
	case <-g.gone:
		return errUnguarded()
	case <-time.After(guardBeat):
		return fmt.Errorf("%s %w: %w", command[0], engine.ErrCommandFailed, err)
	}
}

func errUnguarded() error {
	return fault.Unexpectedf("the test was stopped: pure was suspended, or the command's guard was killed").
		WithHint("Run the test again, and leave pure running")
}

func cannotRun(err error) error {
	return fault.Errorf("cannot run the command: %w", err).WithHint("Install it, or give its path after --")
}
