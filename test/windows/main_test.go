//go:build lab

// Package windows runs the Windows binary under Wine.
package windows

import (
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// machine is a fresh installation of Wine beside the lab's internet.
type machine struct {
	*lab.Internet
	dir string // holds the Windows programs
	env []string
}

func newMachine(t *testing.T) *machine {
	m := &machine{Internet: lab.StartSealed(t), dir: lab.Dir(t)}
	lab.Run(t, "mkdir", m.dir+"/wine", m.dir+"/bin")
	lab.Run(t, "chmod", "+x", lab.WriteFile(m.dir, "bin/pure", "#!/bin/sh\n"+`exec wine "$BIN/release/pure.exe" "$@"`))
	m.env = append(os.Environ(), "HOME="+m.dir, "PATH="+m.dir+"/bin:"+os.Getenv("PATH"), "BIN="+m.dir, "LC_ALL=C.UTF-8",
		"XDG_STATE_HOME=", "XDG_CONFIG_HOME=", "DISPLAY=", "WINEPREFIX="+m.dir+"/wine", "WINEDEBUG=-all",
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=")
	sh := m.shell(t)
	// The server stays up between commands, and holds none of their pipes.
	boot := sh.Command("wineserver -p && wineboot -i")
	if err := boot.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sh.Try("wineserver -k; wineserver -w") })

	// The binary is the release's own. With -trimpath, the other builds for Windows share its compiled packages.
	lab.Run(t, "sh", "-ec", `export GOFLAGS= DIST=$1/dist SOURCE_DATE_EPOCH=1792411200
		../../scripts/dist 1.2.3 windows/amd64
		unzip -q "$DIST/pure-1.2.3-windows-amd64.zip" -d "$1"
		mv "$1/pure-1.2.3-windows-amd64" "$1/release"
		GOOS=windows GOARCH=amd64 go test -c -trimpath -vet=off -o "$1" ../../pkg/platform
		x86_64-w64-mingw32-gcc -municode -o "$1/setup.exe" testdata/setup.c -lcrypt32`, "sh", m.dir)
	if err := boot.Wait(); err != nil {
		t.Fatal("wineboot: ", err)
	}
	lab.Run(t, "x86_64-w64-mingw32-gcc", "-shared", "-o", m.dir+"/wine/drive_c/windows/system32/bcryptprimitives.dll",
		"testdata/random.c", "-ladvapi32")
	return m
}

// shell returns a shell in a new folder, in which pure is the Windows binary and the path leads through the
// lab's firewall.
func (m *machine) shell(t *testing.T) *lab.Shell {
	sh := lab.NewShellWith(t, m.env)
	// The machine's resolver is used, as Go's UDP sockets do not work under this Wine.
	config := strings.ReplaceAll(m.Config("", m.DUT.URL), m.Resolver.Addr, "")
	lab.WriteFile(sh.Dir, "pure.yaml", strings.ReplaceAll(config, m.Dir, "Z:"+m.Dir)+"state: state\n")
	return sh
}
