package platform

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Group is a job object, whose processes Windows kills when this process ends. It needs no guard.
type Group struct{ job windows.Handle }

// IsGuard is never true here.
func IsGuard() bool { return false }

// Guard is never called here.
func Guard(io.Reader, io.Writer) {}

// NewGroup returns an empty group. Close it after use.
func NewGroup(string, []string) (*Group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return &Group{job}, err
}

// Start starts the group's one command. It is held until it is in the job, so that no child escapes.
func (g *Group) Start(cmd *exec.Cmd) error {
	Detach(cmd)
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	err := cmd.Start()
	if err != nil {
		return err
	}
	err = g.add(cmd.Process)
	if err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		return err
	}
	resume := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	return cmd.Process.WithHandle(func(handle uintptr) { _, _, _ = resume.Call(handle) })
}

func (g *Group) add(p *os.Process) error {
	var assignErr error
	err := p.WithHandle(func(h uintptr) { assignErr = windows.AssignProcessToJobObject(g.job, windows.Handle(h)) })
	return errors.Join(err, assignErr)
}

// Wait returns the command's own error, or the error of ctx, which stops the command.
func (g *Group) Wait(ctx context.Context, cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// Ctrl-Break is the one event that can be sent to a single group. Without a console it fails.
	err := windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(cmd.Process.Pid))
	if err == nil {
		select {
		case <-ended:
			return ctx.Err()
		case <-time.After(stopGrace):
		}
	}
	_ = windows.TerminateJobObject(g.job, 1)
	<-ended
	return ctx.Err()
}

// Close kills every process that is left in the group.
func (g *Group) Close() { _ = windows.CloseHandle(g.job) }
