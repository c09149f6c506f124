package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/verbose"
)

// GuardCommand is the hidden command that runs Guard.
const GuardCommand = "run-guard"

// Guard is the process that kills the load if pure is suspended or killed.
func Guard(in io.Reader, out io.Writer) error {
	if !platform.IsGuard() {
		return fault.Usagef("only `pure run` starts this command")
	}
	platform.Guard(in, out)
	return nil
}

// runLoad runs the command until it or ctx ends, and leaves no process of its group behind.
func (t *test) runLoad(ctx context.Context, command []string) (err error) {
	loading, stopRelay := context.WithCancel(ctx)
	defer stopRelay()
	proxy, err := t.proxyVariables(loading)
	if err != nil {
		return err
	}
	// The command's arguments and environment may hold secrets, so they are not logged.
	verbose.Log("load start", "proxied", len(proxy) > 0)
	start := time.Now()
	defer func() {
		t.load.Lasted, t.load.Succeeded = time.Since(start), err == nil
		verbose.Log("load end", "lasted", t.load.Lasted, "succeeded", t.load.Succeeded)
	}()

	group, err := platform.NewGroup(GuardCommand, environmentWithoutSecrets(t.env))
	if err != nil {
		return fmt.Errorf("cannot start the command's guard: %w", err)
	}
	defer group.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.WaitDelay = append(t.environ, proxy...), time.Second
	cmd.Stdout, cmd.Stderr = t.env.Stdout, t.env.Stderr
	if err := group.Start(cmd); err != nil {
		return errCannotRun(err)
	}
	err = group.Wait(ctx, cmd)
	switch {
	case errors.Is(err, platform.ErrGuardGone):
		return fault.Unexpectedf("the test was stopped: pure was suspended, or the command's guard was killed").
			WithHint("Run the test again, and leave pure running")
	case err != nil && ctx.Err() == nil:
		return fault.Errorf("%s %w: %w", command[0], engine.ErrCommandFailed, err).
			WithHint("Read the command's own output, then run the test again")
	}
	return err
}

func errCannotRun(err error) error {
	return fault.Errorf("cannot run the command: %w", err).WithHint("Install it, or give its path after --")
}
