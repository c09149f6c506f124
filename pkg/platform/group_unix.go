//go:build unix

package platform

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

const (
	guardVariable     = "RUN_GUARD_OF_PURE"
	heartbeatInterval = 250 * time.Millisecond
	heartbeatTimeout  = 4 * time.Second // long, since a load test may keep every core busy
)

// Group is a process group that cannot outlive this process. A process that is suspended or killed
// cannot stop its children, so the group is led by a guard: a second process that runs Guard.
type Group struct {
	guard     *exec.Cmd
	guardGone chan struct{}
	release   func()
}

// IsGuard reports whether NewGroup started this process.
func IsGuard() bool { return syscall.Getpgrp() == os.Getpid() && os.Getenv(guardVariable) != "" }

// Guard kills its own process group once the heartbeats on in stop. Call it only if IsGuard.
func Guard(in io.Reader, out io.Writer) {
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT,
		syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	kill := func() { _ = syscall.Kill(0, syscall.SIGKILL) }
	timer := time.AfterFunc(heartbeatTimeout, kill)
	heartbeats := make([]byte, 64)
	_, err := out.Write([]byte{0}) // tells NewGroup that the guard is ready
	for err == nil {
		timer.Reset(heartbeatTimeout)
		_, err = in.Read(heartbeats)
	}
	kill()
}

// NewGroup starts this program again with the argument that makes it call Guard, and returns once
// that guard is ready. Close the group after use.
func NewGroup(guardArg string, environ []string) (*Group, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, guardArg)
	cmd.Args[0], cmd.Env = os.Args[0], append(environ, guardVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	heartbeats, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &Group{guard: cmd, guardGone: make(chan struct{})}
	if _, err := out.Read(make([]byte, 1)); err != nil {
		g.Close()
		return nil, err
	}
	// The end of the guard's output shows that it has gone. Only Close reaps it, so that the kernel
	// cannot give the group's id to another process while signals may still be sent to it.
	go func() {
		_, _ = io.Copy(io.Discard, out)
		close(g.guardGone)
	}()
	go func() {
		for err := error(nil); err == nil; time.Sleep(heartbeatInterval) {
			_, err = heartbeats.Write([]byte{0})
		}
	}()
	return g, nil
}

// Start starts the group's one command.
func (g *Group) Start(cmd *exec.Cmd) (err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.guard.Process.Pid}
	g.release, err = killGroupOnExit(cmd)
	if err != nil {
		return err
	}
	return cmd.Start()
}

// Wait returns the command's own error, ErrGuardGone, or the error of ctx, which stops the command.
func (g *Group) Wait(ctx context.Context, cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	kill := func() {
		g.signal(syscall.SIGKILL)
		_ = cmd.Process.Kill() // it may have left the group
		<-ended
	}
	select {
	case <-g.guardGone:
		kill()
		return ErrGuardGone
	case <-ctx.Done():
		g.signal(syscall.SIGTERM)
		select {
		case <-ended:
		case <-time.After(stopGrace):
			kill()
		}
		return ctx.Err()
	case err := <-ended:
		if err == nil {
			return nil
		}
		// A guard that kills the group dies with it, and the command's end may be seen first.
		select {
		case <-g.guardGone:
			return ErrGuardGone
		case <-time.After(heartbeatInterval):
			return err
		}
	}
}

// Close kills every process that is left in the group.
func (g *Group) Close() {
	if g.release != nil {
		g.release()
	}
	g.signal(syscall.SIGKILL)
	_ = g.guard.Wait()
}

func (g *Group) signal(s syscall.Signal) { _ = syscall.Kill(-g.guard.Process.Pid, s) }
