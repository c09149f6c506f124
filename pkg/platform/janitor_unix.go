//go:build unix

package platform

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// cleanupScript ends a program and removes its folder once its input closes, which also happens when
// pure is killed. The first line of input is the program's process group.
const cleanupScript = `trap '' HUP INT TERM
read -r group
read -r _
[ -z "$group" ] || kill -KILL "-$group"
for _ in 1 2 3; do rm -rf "$1" && break; sleep 1; done
[ -n "$group" ] || { sleep 2; rm -rf "$1"; }`

// Janitor ends a program with all its children, and removes its folder.
type Janitor struct {
	shell *exec.Cmd
	input io.WriteCloser
}

// NewJanitor returns the janitor of a program that works in dir.
func NewJanitor(dir string) (*Janitor, error) {
	shell := exec.Command("/bin/sh", "-c", cleanupScript, "pure-janitor", dir)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &Janitor{shell, input}, shell.Start()
}

// Prepare is called before the program starts.
func (*Janitor) Prepare(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a package's launcher is often a script
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// Watch is called once the program has started.
func (j *Janitor) Watch(p *os.Process) { _, _ = fmt.Fprintln(j.input, p.Pid) }

// Kill ends the program.
func (j *Janitor) Kill() { _ = j.input.Close() }

// Wait returns when the folder has gone. Call it after Kill.
func (j *Janitor) Wait() { _ = j.shell.Wait() }
