package platform

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach keeps the terminal's signals from a command.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func ownExecutable() (string, error) { return os.Executable() }

// killGroupOnExit does nothing, since macOS has no means for it. The guard alone ends the group.
func killGroupOnExit(*exec.Cmd) (release func(), err error) { return func() {}, nil }
