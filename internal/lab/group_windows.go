package lab

import (
	"os"
	"os/exec"
)

// leadGroup does nothing. The real servers run only on Linux, but go vet for Windows reads tests too.
func leadGroup(*exec.Cmd) {}

func killGroup(leader *os.Process) { _ = leader.Kill() }
