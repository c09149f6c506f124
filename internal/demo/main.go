// Command demo runs the real pure against a loopback internet, and shows what it finds.
//
//	demo PURE DIR
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"pure.example/pure/internal/lab"
)

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary, dir string) error {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}

	n := lab.Start(dir)
	defer n.Close()
	n.DUT.Set("www.casino.test", lab.Rule{Action: lab.Block})
	n.DUT.Set("online.bank.test", lab.Rule{Action: lab.Bypass})
	n.DUT.Set("video.stream.test", lab.Rule{Latency: 250 * time.Millisecond})
	bench, upstream, piepa := startBench(dir, n.Resolver.Addr)
	defer bench.Close()
	defer upstream.Close()
	announce(bench, upstream)
	lab.WriteFile(dir, "pure.yaml", "scope: demo\nstate: state\n"+n.Config(n.Egress.URL, n.DUT.URL)+piepa)
	lab.WriteFile(dir, "firewall.log", sampleLog(time.Now()))
	fmt.Println("A made-up internet, a decrypting firewall and two BGP routers are running on loopback.")
	fmt.Println("The bench announces its personas in 200.130.0.0/16. Nothing leaves this machine.")

	const upstreamRoutes = "gobgp --target $UPSTREAM global rib"
	for _, line := range []string{
		"pure discover firewall.log | pure pvi | pure pvp | tee checked.ndjson | pure plan --duration 2s --out run " +
			">/dev/null",
		`pure snapshot cat "$(pure snapshot list -o csv | grep ,pvp, | cut -d, -f1)" -o table`,
		upstreamRoutes,
		"pure piepa apply run >/dev/null",
		upstreamRoutes,
		"pure piepa status -o table",
		"pure piepa restore",
		upstreamRoutes,
		"pure run run -- sleep 2 # in a real test: k6 run run/k6.js",
	} {
		fmt.Printf("\n$ %s\n", line)
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, os.Stdout, os.Stdout
		// None of the user's own PURE_ settings: they could name a real firewall.
		cmd.Env = []string{
			"PATH=" + filepath.Dir(binary) + ":" + filepath.Dir(lab.GoTool("gobgp")) + ":" + os.Getenv("PATH"),
			"TMPDIR=" + os.Getenv("TMPDIR"), "UPSTREAM=" + upstream.API,
		}
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	fmt.Printf("\nThe plan is in %s\n", filepath.Join(dir, "run"))
	return nil
}
