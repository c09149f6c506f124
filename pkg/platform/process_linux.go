package platform

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Detach keeps the terminal's signals from a command, and has the kernel kill it when this process ends.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// ownExecutable names the running binary, even if an upgrade has replaced its file.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// killGroupOnExit has the kernel kill the command's group when this process ends, in case the guard
// is killed with it. The command inherits a pipe that sends SIGKILL once its only writer has gone.
func killGroupOnExit(cmd *exec.Cmd) (release func(), err error) {
	var ends [2]int
	if err := syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err != nil {
		return nil, err
	}
	set := func(command, value int) error {
		_, err := unix.FcntlInt(uintptr(ends[0]), command, value)
		return err
	}
	err = errors.Join(
		set(unix.F_SETOWN, -cmd.SysProcAttr.Pgid), set(unix.F_SETSIG, int(unix.SIGKILL)), set(unix.F_SETFL, unix.O_ASYNC),
	)
	reader := os.NewFile(uintptr(ends[0]), "lifeline")
	cmd.ExtraFiles = []*os.File{reader}
	return func() { _, _ = reader.Close(), syscall.Close(ends[1]) }, err
}
