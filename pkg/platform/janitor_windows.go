package platform

import (
	"os"
	"os/exec"
	"time"
)

// Janitor ends a program with all its children, and removes its folder.
type Janitor struct {
	group *Group
	dir   string
}

// NewJanitor returns the janitor of a program that works in dir.
func NewJanitor(dir string) (*Janitor, error) {
	group, err := NewGroup("", nil)
	return &Janitor{group, dir}, err
}

// Prepare is called before the program starts.
func (*Janitor) Prepare(cmd *exec.Cmd) { Detach(cmd) }

// Watch is called once the program has started.
func (j *Janitor) Watch(p *os.Process) { _ = j.group.add(p) }

// Kill ends the program.
func (j *Janitor) Kill() { j.group.Close() }

// Wait removes the folder, whose files stay open for a moment. Call it after Kill.
func (j *Janitor) Wait() {
	for range 30 {
		err := os.RemoveAll(j.dir)
		if err == nil {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}
