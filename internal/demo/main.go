// Command demo has the real pure find, explain and mend the faults of a made-up firewall on loopback.
//
//	demo PURE DIR
package main

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pure.example/pure/internal/lab"
)

// The hosts that decryption breaks.
const (
	pinned           = "sync.cloud-drive.test"
	http2Only        = "meet.calls.test"
	wantsCertificate = "payroll.partner.test"
)

const policy = `expect:
  - {category: gambling, outcome: blocked}
  - {category: finance, decrypt: bypass}
`

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary, dir string) error {
	binary, binaryErr := filepath.Abs(binary)
	dir, dirErr := filepath.Abs(dir)
	if err := cmp.Or(binaryErr, dirErr); err != nil {
		return err
	}
	if err := cmp.Or(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	n := lab.Start(dir)
	defer n.Close()
	plantFaults(n)
	lab.WriteFile(dir, "pure.yaml", "scope: demo\nstate: state\noperator: demo\n"+n.Config(n.Egress.URL, n.DUT.URL)+policy)
	lab.WriteFile(dir, "web.csv", webLog(time.Now()))
	lab.WriteFile(dir, "decryption.csv", decryptionLog(time.Now()))
	fmt.Println("A made-up internet and a firewall that decrypts are running on loopback. Nothing leaves this machine.")

	s := &story{binary: binary, dir: dir}
	s.step("Find the sites that people use, and see how they answer without the firewall.",
		0, "pure discover web.csv decryption.csv | pure pvi --save sites.ndjson")
	s.step("Visit them through the firewall.", 0, "pure pvp sites.ndjson --save before.ndjson")
	s.step("Look closely at one that fails.", 5, "pure check "+http2Only)
	s.step("Write the page for the change ticket.", 0, "pure report before.ndjson --out before.html")
	s.step("Write the exclusion list.", 0,
		"pure exclusions before.ndjson --for squid --save no-decrypt.txt && cat no-decrypt.txt")
	s.err = cmp.Or(s.err, loadList(n, filepath.Join(dir, "no-decrypt.txt")))
	s.step("The firewall has loaded that list. Prove that it works, and that the rest is still decrypted.",
		0, "pure exclusions before.ndjson --for squid --verify -o table")
	s.step("Check everything again.", 0, "pure pvp sites.ndjson --quiet | pure report --out after.html --exit-code")
	s.step("Both runs are on record.", 0, "pure history -o table")
	if s.err == nil {
		fmt.Printf("\nOpen %s and after.html.\n", filepath.Join(dir, "before.html"))
	}
	return s.err
}

func plantFaults(n *lab.Internet) {
	n.DUT.Set("*", lab.Rule{Latency: 12 * time.Millisecond})
	n.DUT.Set("www.casino.test", lab.Rule{Action: lab.Block})
	n.DUT.Set("online.bank.test", lab.Rule{Action: lab.Bypass})
	n.Origin.ServeOnlyHTTP2(http2Only, func(w http.ResponseWriter, _ *http.Request) {
		lab.Page(w, http.StatusOK, "Join a call")
	})
	n.Origin.SetTLS(wantsCertificate, &tls.Config{
		Certificates: []tls.Certificate{*n.Origin.CA.Leaf(wantsCertificate)}, ClientAuth: tls.RequireAnyClientCert,
	})
}

// loadList makes the firewall pass the list's hosts undecrypted, as its operator would.
func loadList(n *lab.Internet, file string) error {
	text, err := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if host := strings.TrimSpace(line); host != "" && host[0] != '#' {
			n.DUT.Set(host, lab.Rule{Action: lab.Bypass})
		}
	}
	return err
}

// story runs commands in turn, until one ends otherwise than it should.
type story struct {
	binary, dir string
	err         error
}

func (s *story) step(why string, exit int, line string) {
	if s.err != nil {
		return
	}
	fmt.Printf("\n# %s\n$ %s\n", why, line)
	if strings.HasPrefix(line, "pure check") { // a pipe would get records
		line += " --format text"
	}
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, os.Stdout, os.Stdout
	// None of the user's own PURE_ settings: they could name a real firewall.
	cmd.Env = []string{"PATH=" + filepath.Dir(s.binary) + ":" + os.Getenv("PATH")}
	for _, name := range []string{"TMPDIR", "TERM", "NO_COLOR"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	err := cmd.Run()
	if cmd.ProcessState == nil {
		s.err = err
	} else if got := cmd.ProcessState.ExitCode(); got != exit {
		s.err = fmt.Errorf("%s exited %d, not %d", line, got, exit)
	}
}
