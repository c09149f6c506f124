package frr

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/platform"
)

// vtysh runs commands in one session, which ends at the first that fails.
func (r *Router) vtysh(ctx context.Context, commands ...string) ([]byte, error) {
	script := strings.Join(commands, "\n")
	if r.quote {
		script = "'" + strings.ReplaceAll(script, "'", `'\''`) + "'"
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.command[0], slices.Concat(r.command[1:], []string{"-c", script})...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	// An orphaned vtysh could withdraw a route after the restore has read it back.
	platform.Detach(cmd)
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = ctx.Err()
		}
		// The whole output is never quoted, since it may be the running config with its passwords.
		return nil, fmt.Errorf("vtysh: %w: %.200s", err, errorLine(stdout.String(), stderr.String()))
	}
	return stdout.Bytes(), nil
}

func errorLine(stdout, stderr string) string {
	last := func(text string) string {
		text = strings.TrimSpace(text)
		return text[strings.LastIndexByte(text, '\n')+1:]
	}
	if line := last(stdout); strings.HasPrefix(line, "%") {
		return line
	}
	return last(stderr)
}
