//go:build lab

package harduse

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

var signals = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}

// process is a command that runs in the background, in a process group of its own.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (d desk) start(line string, stdin io.Reader, stdout io.Writer) *process {
	p := &process{Cmd: d.Command("exec " + line)}
	if stdout == nil {
		stdout = &p.stdout
	}
	p.Stdin, p.Stdout, p.Stderr, p.SysProcAttr = stdin, stdout, &p.stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := p.Start(); err != nil {
		d.t.Fatal(err)
	}
	return p
}

func (p *process) wait() lab.Result {
	defer time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
	return lab.Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), Code: p.ProcessState.ExitCode()}
}

func TestSignalWhileReading(t *testing.T) {
	everyCommand(t, reads, func(d desk, c command) {
		before := d.Run(0, listOutput).Stdout
		for _, s := range signals {
			r, w, err := os.Pipe()
			if err != nil {
				d.t.Fatal(err)
			}
			p := d.start(c.reading("-"), r, nil)
			r.Close()
			// This is more than a pipe holds, so it returns once the command reads.
			_, _ = w.WriteString(strings.Repeat(strings.Repeat(" ", 1023)+"\n", 100))
			_ = p.Process.Signal(s)
			d.ended(c, p.wait(), 1, "interrupted")
			w.Close()
		}
		if after := d.Run(0, listOutput).Stdout; after != before {
			d.t.Errorf("the files changed from\n%s\nto\n%s", before, after)
		}
	})
}

// A config that is a named pipe holds a command at its start. A short one may still finish.
func TestSignalAtTheStart(t *testing.T) {
	everyCommand(t, func(c command) bool { return !c.has(bare) }, func(d desk, c command) {
		config := d.Run(0, "cat pure.yaml; mkfifo held.yaml").Stdout
		p := d.start(strings.Replace(c.line(), c.name, c.name+" --config held.yaml", 1), nil, nil)
		var w *os.File
		lab.WaitFor(d.t, "the config to be opened", func() (err error) {
			w, err = os.OpenFile(filepath.Join(d.Dir, "held.yaml"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
			return err
		})
		_ = p.Process.Signal(syscall.SIGTERM)
		time.Sleep(50 * time.Millisecond) // for it to arrive
		_, _ = w.WriteString(config)
		w.Close()
		if r := p.wait(); r.Code == 0 {
			d.ended(c, r, 0)
		} else {
			d.ended(c, r, 1, "interrupted")
		}
	})
}

func TestEightPipelinesShareAStoreWhileOthersAreKilled(t *testing.T) {
	t.Parallel()
	d := newDesk(t, seed(t))
	pipeline := func(name string) string {
		return fmt.Sprintf(
			"sh -c 'seq -f %[1]s-%%g.test 10 | pure discover | pure pvi | pure pvp | pure plan --mode lab --out %[1]s "+
				"--save %[1]s.ndjson'",
			name,
		)
	}
	var wg sync.WaitGroup
	var killed atomic.Int32
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 24 {
		kept := i%3 == 0
		name, life := fmt.Sprint("killed", i), time.Duration(random.IntN(2500))*time.Millisecond
		if kept {
			name = fmt.Sprint("kept", i/3)
		}
		p := d.start(pipeline(name), nil, nil)
		wg.Go(func() {
			if !kept {
				time.Sleep(life)
				_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
			}
			if r := p.wait(); r.Code == -1 && !kept {
				killed.Add(1)
			} else if r.Code != 0 {
				t.Errorf("%s: %+v", name, r)
			}
		})
	}
	wg.Wait()
	if killed.Load() == 0 {
		t.Error("every pipeline ended before it was killed")
	}
	d.Run(0, `set -e
pure audit verify --head "$(cat head.id)"
for saved in kept?.ndjson killed*.ndjson; do test ! -e "$saved" || pure plan verify "${saved%.ndjson}"; done
for dir in killed*/; do # what a kill left is a whole plan or none, and is in no later one's way
	test ! -e "$dir/plan.json" || pure plan verify "$dir"
	pure plan checked.ndjson --mode lab --out "$dir" >/dev/null
	test -z "$(find "$dir" -name '.?*')"
done
for i in 0 1 2 3 4 5 6 7; do
	pure audit verify --head "$(jq -r .audit_head.hash kept$i/receipt.json)"
	test "$(jq -r .url kept$i.ndjson | grep -c kept$i-)" = 10
	for id in $(sed 1q kept$i.ndjson | jq -r '.trail[].snapshot'); do
		test "$(pure snapshot cat "$id" | wc -l)" = 10
	done
done`)
	t.Logf("%d of 16 pipelines were killed before their end", killed.Load())
}
