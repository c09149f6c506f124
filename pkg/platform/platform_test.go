//go:build unix

package platform

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"pure.example/pure/pkg/fault"
)

func TestMain(m *testing.M) {
	if IsGuard() {
		Guard(os.Stdin, os.Stdout)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, WriteFile("f", []byte("old")))
	failure := errors.New("failure")
	err := ReplaceFile("f", func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return failure
	})
	must(t, CanReplace("new"))
	wantText(t, "f", "old")
	entries, _ := os.ReadDir(".")
	info, _ := os.Stat("f")
	if !errors.Is(err, failure) || len(entries) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("error %v, files %v, mode %v", err, entries, info.Mode())
	}
}

func TestAnUnwritablePathHasAHint(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "missing", "f")} {
		err := CanReplace(path)
		if err == nil {
			t.Fatalf("%s is accepted", path)
		}
		if _, hint := fault.Split(err); hint == "" {
			t.Errorf("no hint in %q", err)
		}
	}
}

func TestOnlyWriteFileFollowsALink(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, WriteFile("target", nil))
	must(t, os.Symlink("target", "link"))
	must(t, WriteFile("link", []byte("user's")))
	must(t, WriteState("link", []byte("state")))
	must(t, SyncParent("link"))
	wantText(t, "target", "user's")
	wantText(t, "link", "state")
}

func TestALockExcludesUntilClosed(t *testing.T) {
	dir := t.TempDir()
	first, err := LockDir(dir)
	must(t, err)
	if _, err := TryLockDir(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock gave %v", err)
	}
	must(t, first.Close())
	second, err := TryLockDir(dir)
	must(t, err)
	must(t, second.Close())
}

func TestASignalCancelsTheContext(t *testing.T) {
	ctx := CatchSignals(t.Context())
	self, err := os.FindProcess(os.Getpid())
	must(t, err)
	must(t, self.Signal(os.Interrupt))
	select {
	case <-ctx.Done():
	case <-time.After(time.Minute):
		t.Fatal("the context was not cancelled")
	}
}

func TestNothingOutlivesItsGroup(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		act    func(g *Group, cancel func())
		want   string
	}{
		"success":      {"exit 0", func(*Group, func()) {}, ""},
		"failure":      {"exit 7", func(*Group, func()) {}, "exit status 7"},
		"cancelled":    {"wait", func(_ *Group, cancel func()) { cancel() }, context.Canceled.Error()},
		"guard killed": {"wait", func(g *Group, _ func()) { _ = g.guard.Process.Kill() }, ErrGuardGone.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			g, err := NewGroup("guard", os.Environ())
			must(t, err)
			// The background child holds the pipe open for as long as it lives.
			r, w, err := os.Pipe()
			must(t, err)
			defer r.Close()
			cmd := exec.Command("sh", "-c", "sleep 600 & echo; "+c.script)
			cmd.Stdout = w
			must(t, g.Start(cmd))
			must(t, w.Close())
			must(t, r.SetDeadline(time.Now().Add(time.Minute)))
			_, err = r.Read(make([]byte, 1))
			must(t, err)

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c.act(g, cancel)
			got := ""
			if err := g.Wait(ctx, cmd); err != nil {
				got = err.Error()
			}
			g.Close()
			if _, err := io.ReadAll(r); err != nil || got != c.want {
				t.Errorf("Wait gave %q, want %q; reading the child's pipe: %v", got, c.want, err)
			}
		})
	}
}
