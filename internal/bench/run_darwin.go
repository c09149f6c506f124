package bench

import (
	"os"
	"os/exec"
)

func ownProgram() (string, error) { return os.Executable() }

// tether has no means here: the guard alone ends the command's group.
func tether(*exec.Cmd) (release func(), err error) { return func() {}, nil }
