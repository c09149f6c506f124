package platform

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// Detach keeps Ctrl-C from a command.
func Detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
}
