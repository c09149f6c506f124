package lab

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Shell runs command lines as a user would: in a folder of its own, with the real binary on PATH.
type Shell struct {
	Dir string
	Env []string

	t testing.TB
}

// Result is how a command line ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// NewShell makes a folder that holds config as pure.yaml, and a store of its own.
func NewShell(t testing.TB, config string) *Shell {
	t.Helper()
	dir := Dir(t)
	WriteFile(dir, "pure.yaml", config)
	return &Shell{Dir: dir, t: t, Env: append(os.Environ(),
		"PATH="+filepath.Dir(Binary(t))+":"+os.Getenv("PATH"), "HOME="+dir, "XDG_STATE_HOME="+filepath.Join(dir, "state"),
		"XDG_CONFIG_HOME=", "K6_NO_USAGE_REPORT=true")}
}

// NewShellWith makes an empty folder, and takes pure from the PATH in env.
func NewShellWith(t testing.TB, env []string) *Shell { return &Shell{Dir: Dir(t), Env: env, t: t} }

// Command returns the command for a line, not yet started. The shell has no pipefail.
func (s *Shell) Command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// Run runs a line, and fails the test unless it exits with code.
func (s *Shell) Run(code int, line string) Result {
	s.t.Helper()
	r := s.Try(line)
	if r.Code != code {
		s.t.Fatalf("%s\nexited %d, want %d\n%.2000s\n%s", line, r.Code, code, r.Stdout, r.Stderr)
	}
	return r
}

// Try runs a line, however it ends.
func (s *Shell) Try(line string) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.Command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Read returns a file of the folder, or "" if it is not there yet.
func (s *Shell) Read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, name))
	return string(text)
}
