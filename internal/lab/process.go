package lab

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Tool returns the path of a program, and fails the test if there is none.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v: `make lab-tools` installs what the lab needs", err)
	}
	return path
}

// Run runs a program to its end and returns all that it printed. A failure fails the test.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(Tool(t, name), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return string(out)
}

// Daemon is a server that runs until its test ends.
type Daemon struct {
	*exec.Cmd
	Log string // the file that takes its output

	stop sync.Once
}

// StartDaemon starts a server, and shows the end of its output if the test fails.
func StartDaemon(t testing.TB, name string, args ...string) *Daemon {
	t.Helper()
	log := must(os.CreateTemp(Dir(t), "log"))
	defer log.Close()
	d := &Daemon{Cmd: exec.Command(Tool(t, name), args...), Log: log.Name()}
	d.Stdout, d.Stderr = log, log
	leadGroup(d.Cmd)
	if err := d.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		d.Kill()
		if out, _ := os.ReadFile(d.Log); t.Failed() {
			t.Logf("%s said:\n%s", name, out[max(0, len(out)-2000):])
		}
	})
	return d
}

// Kill ends the server and its children at once.
func (d *Daemon) Kill() {
	d.stop.Do(func() {
		killGroup(d.Process)
		_ = d.Wait()
	})
}

var binary struct {
	once sync.Once
	path string
}

// Binary builds pure as users get it, once, outside the checkout, and returns its path.
// The file goes when the sealed namespace does.
func Binary(t testing.TB) string {
	t.Helper()
	RequireSealed(t)
	binary.once.Do(func() {
		path := filepath.Join(os.TempDir(), "bin", "pure")
		cgo := "CGO_ENABLED=0"
		if strings.Contains(os.Getenv("GOFLAGS"), "-race") { // as under `make test-race`
			cgo = "CGO_ENABLED=1"
		}
		Run(t, "env", cgo, "go", "build", "-o", path, "pure.example/pure/cmd/pure")
		binary.path = path
	})
	if binary.path == "" {
		t.Fatal("pure did not build")
	}
	return binary.path
}

// Corpus returns the path of a public sample file or folder.
func Corpus(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("PURE_CORPUS")
	if root == "" {
		t.Fatal("set PURE_CORPUS to the folder of public sample files")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

// NodePath returns the variable by which node finds Playwright and the other installed packages.
func NodePath(t testing.TB) string {
	t.Helper()
	return "NODE_PATH=" + filepath.Dir(filepath.Dir(Tool(t, "playwright-core")))
}

// GoTool builds a tool of go.mod, once, and returns its path.
func GoTool(name string) string {
	path, _ := goTools.LoadOrStore(name, sync.OnceValue(func() string {
		cmd := exec.Command("go", "tool", "-n", name)
		cmd.Stderr = os.Stderr
		return strings.TrimSpace(string(must(cmd.Output())))
	}))
	return path.(func() string)()
}

var goTools sync.Map

// FreePort returns a loopback port that was free a moment ago.
func FreePort() int {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}
