package loadtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/grading"
	"pure.example/pure/internal/run"
	"pure.example/pure/pkg/capacity"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// localK6 returns the generator that runs k6 on this machine.
func localK6(e *env.Env, o Options) (capacity.Generator, error) {
	program, err := exec.LookPath(o.K6)
	if err != nil {
		return nil, fault.Errorf("cannot run k6: %w", err).WithHint("Install it, or give its path with --k6")
	}
	// k6's own variables would override the script's load.
	environ := slices.DeleteFunc(run.Environment(e), func(entry string) bool {
		entry = strings.ToUpper(entry)
		return strings.HasPrefix(entry, "K6_") || strings.HasPrefix(entry, grading.TokenVariable+"=")
	})
	toldOfRelay := false
	return func(ctx context.Context, arm *capacity.Arm, l *capacity.Load) (_ capacity.Output, err error) {
		ctx, finish := withDeadline(ctx, l)
		defer finish(&err)
		proxy, needsRelay, err := engineProxy(ctx, arm)
		if err == nil && needsRelay {
			if !toldOfRelay {
				e.Sayf("capacity: the load goes through a relay in pure, which chooses the proxy and signs in; " +
					"the relay and its logins are in the figures")
			}
			toldOfRelay = true
			proxy, err = run.StartRelay(ctx, arm.Path.Unguarded(arm.Options.Resolver))
		}
		if err != nil {
			return capacity.Output{}, err
		}
		cmd := exec.Command(program, "run", "--quiet", "--no-color", "--no-usage-report", "--address=127.0.0.1:0", "k6.js")
		cmd.Env = append(slices.Clone(environ), "HTTPS_PROXY="+proxy)
		if arm.Options.Interface != "" && !needsRelay { // k6 can choose its address, and not its interface
			cmd.Env = append(cmd.Env, "K6_LOCAL_IPS="+arm.Source.String())
		}
		return runK6(ctx, cmd, environ, l)
	}, nil
}

// runK6 runs cmd in a folder with the load's files, in a process group that cannot outlive pure.
func runK6(ctx context.Context, cmd *exec.Cmd, environ []string, l *capacity.Load) (out capacity.Output, err error) {
	files, err := l.Files()
	if err != nil {
		return out, err
	}
	cmd.Path, err = filepath.Abs(cmd.Path)
	if err != nil {
		return out, err
	}
	cmd.Dir, err = os.MkdirTemp("", "pure-capacity-")
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(cmd.Dir)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600); err != nil {
			return out, err
		}
	}
	group, err := platform.NewGroup(run.GuardCommand, slices.Clone(environ))
	if err != nil {
		return out, fmt.Errorf("cannot start k6's guard: %w", err)
	}
	defer group.Close()
	var summary bytes.Buffer
	var log tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &summary, &log, time.Second
	began := time.Now()
	if err := group.Start(cmd); err != nil {
		return out, fmt.Errorf("cannot run k6: %w", err)
	}
	err = group.Wait(ctx, cmd)
	out.Logs = []string{summary.String() + "\n" + string(log)}
	if state := cmd.ProcessState; state != nil {
		out.CPU = (state.UserTime() + state.SystemTime()).Seconds() / time.Since(began).Seconds() /
			float64(runtime.GOMAXPROCS(0))
	}
	// k6 exits with an error when it ends a step early, and its summary says why.
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return out, nil
	}
	return out, err
}

// tail keeps the end of k6's log, which has a line for each request that fails.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 16 << 10
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(p), nil
}
