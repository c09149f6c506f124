package platform

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// TestMain also plays a command that leaves a child behind. Both hold the standard output.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "parent":
		child := exec.Command(os.Args[0], "child")
		child.Stdout = os.Stdout
		_ = child.Run()
	case "child":
		fmt.Println("ready")
		time.Sleep(time.Hour)
	default:
		m.Run()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tempDir is t.TempDir without its check of the removal, as os.RemoveAll does not work under Wine 8.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "test")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func wantOnly(t *testing.T, dir string, names ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var found []string
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	if fmt.Sprint(found) != fmt.Sprint(names) {
		t.Errorf("the folder holds %v, want %v", found, names)
	}
}

func TestReplacingWaitsForAReader(t *testing.T) {
	dir := tempDir(t)
	path := filepath.Join(dir, "a")
	must(t, WriteFile(path, []byte("old")))
	reader, err := os.Open(path)
	must(t, err)
	if WriteFile(path, []byte("lost")) == nil {
		t.Error("an open file was replaced")
	}
	must(t, ReplaceFile(path, func(w io.Writer) error {
		time.AfterFunc(50*time.Millisecond, func() { _ = reader.Close() })
		_, err := io.WriteString(w, "new")
		return err
	}))
	if text, _ := os.ReadFile(path); string(text) != "new" {
		t.Errorf("it holds %q", text)
	}
	wantOnly(t, dir, "a")
}

func TestRenameIfFreeKeepsTheFirst(t *testing.T) {
	t.Chdir(tempDir(t))
	must(t, errors.Join(WriteFile("a", nil), WriteFile("b", nil), RenameIfFree("a", "c")))
	if err := RenameIfFree("b", "c"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	wantOnly(t, ".", "b", "c")
}

func TestLocksAndNamelessFilesLeaveNothing(t *testing.T) {
	dir := tempDir(t)
	lock, err := TryLockDir(dir)
	must(t, err)
	if _, err := TryLockDir(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock gave %v", err)
	}
	must(t, lock.Close())
	lock, err = LockDir(dir)
	must(t, err)
	must(t, errors.Join(lock.Close(), CheckRoom(dir, 1024)))
	wantOnly(t, dir)
}

func TestPrivateFilesNameNobodyElse(t *testing.T) {
	t.Chdir(tempDir(t))
	must(t, errors.Join(WriteFile("file", nil), MakePrivateDir(`a\folder\`), MakePrivateDir(`a\folder`)))
	must(t, os.WriteFile("plain", nil, 0o600))
	for path, private := range map[string]bool{"file": true, `a\folder`: true, "plain": false} {
		access, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
		must(t, err)
		if onlyTwo := strings.Count(access.String(), "(A;") == 2; onlyTwo != private {
			t.Errorf("%s has %s", path, access)
		}
	}
	if MakePrivateDir("file") == nil {
		t.Error("a file passed for a folder")
	}
}

func TestNothingOutlivesItsGroup(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for name, end := range map[string]func(*Group, *exec.Cmd){
		"Close": func(g *Group, _ *exec.Cmd) { g.Close() },
		"Wait": func(g *Group, cmd *exec.Cmd) {
			if err := g.Wait(stopped, cmd); !errors.Is(err, context.Canceled) {
				t.Errorf("Wait gave %v", err)
			}
			g.Close()
		},
	} {
		group, err := NewGroup("", nil)
		must(t, err)
		out, in, err := os.Pipe()
		must(t, err)
		cmd := exec.Command(os.Args[0], "parent")
		cmd.Stdout = in
		must(t, errors.Join(group.Start(cmd), in.Close()))
		_, err = bufio.NewReader(out).ReadString('\n')
		must(t, err)
		end(group, cmd)
		t.Log(name, "must end the child, which holds the pipe")
		_, err = io.ReadAll(out)
		must(t, err)
	}
}

func TestWinsockErrorsAreThePOSIXOnes(t *testing.T) {
	for own, posix := range map[syscall.Errno]syscall.Errno{
		10054: syscall.ECONNRESET, 10060: syscall.ETIMEDOUT, 10061: syscall.ECONNREFUSED, 10065: syscall.EHOSTUNREACH,
		windows.ERROR_FILE_NOT_FOUND: windows.ERROR_FILE_NOT_FOUND,
	} {
		if got := Errno(&net.OpError{Op: "dial", Err: os.NewSyscallError("connectex", own)}); got != posix {
			t.Errorf("%d became %v, want %v", own, got, posix)
		}
	}
	noData := &net.DNSError{Err: "getaddrinfow: " + windows.WSANO_DATA.Error()}
	if !LookupFailedWith(noData, syscall.ENODATA) || LookupFailedWith(noData, syscall.EMFILE) {
		t.Errorf("%v was mistaken", noData)
	}
}

func TestZonesHaveTheirNames(t *testing.T) {
	_, err := time.LoadLocation("America/Sao_Paulo")
	must(t, err)
}
