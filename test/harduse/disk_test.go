//go:build lab

package harduse

import (
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

const noSpace = "no space left"

// The other tests mean nothing unless each line works on a sound machine.
func TestSoundMachine(t *testing.T) {
	everyCommand(t, all, func(d desk, c command) {
		r := d.Try(c.line())
		d.ended(c, r, 0)
		if (r.Stdout == "") != c.has(silent) {
			d.t.Errorf("standard output: %q\n%s", r.Stdout, r.Stderr)
		}
	})
}

func TestFullStateDisk(t *testing.T) {
	everyCommand(t, all, func(d desk, c command) {
		d.small("state")
		d.fill("state")
		// The store's file may have free pages, and then there is no failure.
		if r := d.Try(c.line()); r.Code == 0 {
			d.ended(c, r, 0)
		} else {
			d.ended(c, r, 1, noSpace)
		}
	})
}

func TestFullDiskBeforeTheFirstStore(t *testing.T) {
	everyCommand(t, func(c command) bool { return c.has(stores) && c.input != "" }, func(d desk, c command) {
		d.Run(0, "mkdir new")
		d.small("new")
		d.fill("new")
		d.refused(c, "XDG_STATE_HOME=$PWD/new "+c.line(), noSpace)
		d.Run(0, "rm new/filler; XDG_STATE_HOME=$PWD/new "+c.line())
	})
}

func TestFullTemporaryDisk(t *testing.T) {
	everyCommand(t, all, func(d desk, c command) {
		d.small("tmp")
		d.fill("tmp")
		if c.name == "plan export" { // it writes the folder, whole, before it reads its records
			d.ended(c, d.Try(c.line()), 1, "TMPDIR")
			d.Run(0, "pure plan verify out/export")
		} else {
			d.failsIf(spools, c, "TMPDIR")
		}
		d.Run(0, "rm tmp/filler")
	})
}

func TestFullOutputDisk(t *testing.T) {
	everyCommand(t, func(c command) bool { return c.file != "" }, func(d desk, c command) {
		d.small("out")
		d.fill("out")
		d.refused(c, c.line()+" "+c.file, noSpace)
		d.Run(1, "test -e state/pure/piepa.json")
	})
}

func TestFullStandardOutput(t *testing.T) {
	// The output of run is its command's own.
	everyCommand(t, func(c command) bool { return !c.has(silent) && c.name != "run" }, func(d desk, c command) {
		d.ended(c, d.Try(c.line()+" >/dev/full"), 1, "Free some space")
		d.Run(1, "test -e state/pure/piepa.json")
	})
}

func TestClosedPipe(t *testing.T) {
	everyCommand(t, func(c command) bool { return c.name != "run" }, func(d desk, c command) {
		r, w, err := os.Pipe()
		if err != nil {
			d.t.Fatal(err)
		}
		defer w.Close()
		r.Close()
		p := d.start(c.line(), nil, w)
		if c.name == "piepa apply" {
			d.ended(c, p.wait(), 1, "the next stage has gone")
		} else {
			d.ended(c, p.wait(), 0)
		}
		d.Run(1, "test -e state/pure/piepa.json")
	})
}

func TestReadOnlyStore(t *testing.T) {
	everyCommand(t, all, func(d desk, c command) {
		d.small("state")
		d.Run(0, "mount -o remount,ro state")
		d.failsIf(stores|checks, c, "read-only")
	})
}

func TestDamagedStore(t *testing.T) {
	const db = "state/pure/pure.db"
	everyCommand(t, all, func(d desk, c command) {
		d.Run(0, "cp "+db+" backup")
		for _, damage := range []string{
			"truncate -s 0 DB", "truncate -s 9000 DB", "yes junk | head -c 65536 >DB",
			"{ head -c 8192 backup; yes junk | head -c $(($(wc -c <backup) - 8192)); } >DB",
		} {
			d.Run(0, "rm -f out/new.yaml; cp backup "+db+"; "+strings.ReplaceAll(damage, "DB", db)+"; cp "+db+" damaged")
			d.failsIf(loads|checks, c, "damaged")
			d.Run(0, "cmp damaged "+db)
		}
		d.Run(0, "cp backup "+db)
	})
}

// The output of run is its command's own, so the command fails, and the test with it.
func TestRunWhoseOutputFails(t *testing.T) {
	everyCommand(t, func(c command) bool { return c.name == "run" }, func(d desk, c command) {
		r, w, err := os.Pipe()
		if err != nil {
			d.t.Fatal(err)
		}
		defer w.Close()
		r.Close()
		for _, ended := range []lab.Result{d.start(c.line(), nil, w).wait(), d.Try(c.line() + " >/dev/full")} {
			d.ended(c, ended, 1, "sh failed")
		}
		d.Run(0, `test ! -e state/pure/piepa.json && test ! -e run/armed.json && grep -q '"exit": 1' run/result.json`)
	})
}
