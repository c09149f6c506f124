package bench

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// ownProgram names this very binary, even if an upgrade has replaced its file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// tether has the kernel kill the command's group when pure ends, for a kill that takes the guard
// too. The command inherits a pipe that signals its owner once the only writer, pure, has gone.
func tether(cmd *exec.Cmd) (release func(), err error) {
	var ends [2]int
	if err := syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err != nil {
		return nil, err
	}
	for _, set := range [][2]int{{syscall.F_SETOWN, -cmd.SysProcAttr.Pgid}, {syscall.F_SETSIG, int(syscall.SIGKILL)}, {syscall.F_SETFL, syscall.O_ASYNC}} {
		if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(ends[0]), uintptr(set[0]), uintptr(set[1])); errno != 0 {
			err = errors.Join(err, errno)
		}
	}
	reader := os.NewFile(uintptr(ends[0]), "tether")
	cmd.ExtraFiles = []*os.File{reader}
	return func() { _, _ = reader.Close(), syscall.Close(ends[1]) }, err
}
