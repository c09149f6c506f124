//go:build lab

// Package install follows the README as a user who is not root, in a sealed namespace.
package install

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/sources/lists"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// stranger is a user with an empty home, outside the checkout and far from ../shared.
type stranger struct {
	t    *testing.T
	home string
	env  []string
}

const nobody = 65534

func newStranger(t *testing.T) *stranger {
	home := lab.Dir(t)
	if err := os.Chown(home, nobody, nobody); err != nil {
		t.Fatal(err)
	}
	goRoot := strings.TrimSpace(lab.Run(t, "go", "env", "GOROOT"))
	return &stranger{
		t,
		home,
		[]string{"HOME=" + home, "TMPDIR=" + os.TempDir(), "PATH=" + home + "/go/bin:" + goRoot + "/bin:/usr/bin:/bin"},
	}
}

func (s *stranger) run(script string) string {
	s.t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.home, s.env, &syscall.SysProcAttr{
		Credential: &syscall.Credential{Uid: nobody, Gid: nobody},
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\n%v\n%s", script, err, out[max(0, len(out)-8000):])
	}
	return string(out)
}

func (s *stranger) sees(script string, words ...string) {
	s.t.Helper()
	out := s.run(script)
	for _, word := range words {
		if !strings.Contains(out, word) {
			s.t.Errorf("%s\ngave no %q in\n%.3000s", script, word, out)
		}
	}
}

func (s *stranger) plansAirGapped() {
	s.t.Helper()
	s.sees("cd ~; "+lab.Blocks("../../docs/getting-started.md")["Air-gapped"]["sh"][0]+"pure audit verify", "intact: plan",
		"intact: 2 audit entries")
}

func mount(t *testing.T, args ...string) {
	lab.Run(t, "mount", args...)
	t.Cleanup(func() { lab.Run(t, "umount", "-l", args[len(args)-1]) })
}

func TestFromThePackage(t *testing.T) {
	dist, root := lab.Dir(t), lab.Dir(t)
	listed, _ := time.Parse(time.DateOnly, lists.Embedded().Date)
	said := lab.Run(t, "env", "GOFLAGS=", "DIST="+dist, "SOURCE_DATE_EPOCH=1792411200",
		fmt.Sprint("PURE_DIST_NOW=", listed.AddDate(0, 0, 31).Unix()), "sh", "-c", `../../scripts/dist 1.2.3 "$0" 2>&1`,
		"linux/"+runtime.GOARCH)
	lab.Says(t, said, "warning: the embedded top list is 31 days old")
	deb := "pure_1.2.3_" + runtime.GOARCH + ".deb"
	// dpkg installs it into an empty system, whose /usr then stands in for /usr/local.
	lab.Run(t, "mkdir", "-p", root+"/var/lib/dpkg")
	lab.Run(t, "dpkg", "--root", root, "--log", root+"/log", "--install", filepath.Join(dist, deb))
	lab.Run(t, "chroot", root, "/usr/bin/pure", "version") // it needs no library

	s := newStranger(t)
	s.env = append(s.env, "PATH="+root+"/usr/bin:/usr/bin:/bin", "SHARE="+root+"/usr/share", "DIST="+dist)
	s.sees("cd $DIST; sha256sum -c SHA256SUMS", deb+": OK", ".tar.gz: OK")
	s.sees("pure version", "pure 1.2.3,", "embedded list: tranco")
	s.plansAirGapped()
	s.sees("MANWIDTH=200 man -M $SHARE/man pure-piepa-restore", "Disarm the plan", "the bench is not fully restored")
	s.sees("cd $SHARE/doc/pure; cat NOTICE THIRD-PARTY; ls docs", "Tranco", "==== go.etcd.io/bbolt", "getting-started.md")
	s.sees("tar xzf $DIST/*.tar.gz; ./pure-1.2.3-*/bin/pure version", "pure 1.2.3,")

	s.run("pure snapshot list -o csv | sed -n 2p | cut -d, -f1 >id")
	id := strings.TrimSpace(s.run("cat id"))
	for line, word := range map[string]string{"pure sanitize-har --level ag": "aggressive",
		"pure discover --format nm": "nmap", "pure snapshot cat ": id} {
		s.env = append(s.env, "LINE="+line)
		s.sees(`. /usr/share/bash-completion/bash_completion; . $SHARE/bash-completion/completions/pure
			COMP_LINE=$LINE COMP_POINT=${#LINE}; read -ra COMP_WORDS <<<"$LINE"; [[ $LINE != *' ' ]] || COMP_WORDS+=(''); `+
			`COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			__start_pure || true; echo "${COMPREPLY[@]}"`, word)
		s.sees(`fish -c 'source $SHARE/fish/vendor_completions.d/pure.fish; complete -C "$LINE"'`, word)
	}
	s.sees(
		`zsh -fc 'fpath+=($SHARE/zsh/vendor-completions); autoload -U compinit; compinit -u; autoload +X $_comps[pure]; `+
			`functions _pure'`,
		"__complete",
	)
}

func TestFromAClone(t *testing.T) {
	// The repository holds the files as they are now, committed or not.
	origin := lab.Dir(t)
	lab.Run(t, "sh", "-ec", `git init -q --bare "$1"; export GIT_DIR=$1 GIT_WORK_TREE=../..
		git add -A; git -c user.name=test -c user.email=test@pure.example commit -qm all; chown -R "$2" "$1"`, "sh",
		origin, fmt.Sprint(nobody))

	// With no network, the modules must be at hand. A copy of our build cache saves minutes of compiling.
	modules, cache := filepath.Join(os.TempDir(), "modules"), filepath.Join(os.TempDir(), "cache")
	kept := filepath.Join(cmp.Or(os.Getenv("TOOLS"), os.TempDir()), "stranger-cache")
	lab.Run(t, "install", "-d", "-o", fmt.Sprint(nobody), modules, cache, kept)
	lab.Run(t, "sh", "-ec", `cp -ru "$(go env GOCACHE)/." "$1"; chown -R "$2" "$1"`, "sh", kept, fmt.Sprint(nobody))
	mount(t, "--bind", "-o", "ro", strings.TrimSpace(lab.Run(t, "go", "env", "GOMODCACHE")), modules)
	mount(t, "--bind", kept, cache)
	s := newStranger(t)
	s.env = append(s.env, "GOMODCACHE="+modules, "GOCACHE="+cache, "GOPROXY=off", "GOTOOLCHAIN=local",
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -count=1")

	s.sees("git clone -q file://"+origin+" pure; cd pure; test ! -e ../shared; go install ./cmd/pure; pure version",
		"embedded list: tranco")
	s.plansAirGapped()
	// The README shows the demo's check, whose times differ from run to run.
	_, shown, _ := strings.Cut(lab.Run(t, "cat", "../../README.md"), "$ pure check")
	shown, _, _ = strings.Cut(shown, "```")
	isTime := func(line string) bool { return strings.Contains(line, " ms") }
	lines := slices.DeleteFunc(strings.Split(shown, "\n")[1:], isTime)
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	s.sees("cd pure; make demo", append(lines, "report: PASS: ")...)
	s.sees("cd pure; make test", "ok  \tpure.example/pure/cmd/pure")
}

func TestRefreshingTheList(t *testing.T) {
	var rows strings.Builder
	for rank := range 1500 {
		fmt.Fprintf(&rows, "%d,site%d.test\r\n", rank+1, rank)
	}
	tranco := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/download/") {
			fmt.Fprint(w, rows.String())
		} else {
			fmt.Fprint(w, `{"list_id":"NEW1","available":true,"configuration":{"endDate":"2020-02-03"}}`)
		}
	}))
	defer tranco.Close()
	root, _ := filepath.Abs("../..")
	sh := lab.NewShell(t, "")
	sh.Run(0, "mkdir -p pkg/sources/lists; cp "+root+"/NOTICE .")
	refresh := " " + root + `/scripts/refresh-list "$(command -v pure)" .`
	sh.Run(1, "PURE_API_LISTS_TRANCO="+tranco.URL+"/download/"+refresh)
	sh.Run(0, "cmp NOTICE "+root+"/NOTICE && test ! -e pkg/sources/lists/tranco-top.csv")
	sh.Run(0, "PURE_API_LISTS_TRANCO="+tranco.URL+refresh)
	sh.Run(0, `cd pkg/sources/lists && `+
		`test "$(tail -1 tranco-top.csv) $(cat tranco-top.id)" = "1000,site999.test NEW1 2020-02-03"`+
		` && grep -q "$(sha256sum <tranco-top.csv | cut -c1-64)" ../../../NOTICE`)
	lab.Says(t, sh.Read("NOTICE"), "Tranco list NEW1 of 2020-02-03", "NON-COMMERCIAL")
}
