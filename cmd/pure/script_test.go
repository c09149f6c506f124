package main

import (
	"errors"
	"net"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/miekg/dns"
	"github.com/rogpeppe/go-internal/testscript"

	"pure.example/pure/internal/lab"
)

// exits CODE PROGRAM ARG… runs a program and wants that exit code. For a pipeline: exits 0 sh -c '…'.
func cmdExits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG…")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exited %d, want %s", code, args[0])
	}
}

var internets sync.Map // *testscript.TestScript to *lab.Internet

// internetOf returns the internet that the script's `lab start` made.
func internetOf(ts *testscript.TestScript) *lab.Internet {
	n, ok := internets.Load(ts)
	if !ok {
		ts.Fatalf("no `lab start` before this line")
	}
	return n.(*lab.Internet)
}

// lab start                      starts a loopback internet, and writes a pure.yaml whose paths are its two proxies
// lab dut HOST ACTION [LATENCY]  sets a firewall rule: decrypt, bypass, block, refuse or reset
// lab dns HOST RECORD…           sets a name's records, as in 'A 200.130.0.1'
// lab resolver HOST ANSWER       sets how a name, or *, is answered: works, nxdomain or servfail
// lab login [USER PASSWORD]      makes the firewall demand these Basic credentials, or none
// lab login-inside               makes it demand them only inside a decrypted tunnel
// lab requests                   prints the origin's log, and empties it
//
// start sets $PORT (the origin's, for URLs that go direct), $RESOLVER, $EGRESS and $DUT, and
// writes origin-ca.pem and dut-ca.pem.
func cmdLab(ts *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "start":
		n := lab.Start(ts.MkAbs("."))
		internets.Store(ts, n)
		ts.Defer(n.Close)
		lab.WriteFile(n.Dir, "pure.yaml", n.Config(n.Egress.URL, n.DUT.URL))
		_, port, _ := net.SplitHostPort(n.Origin.Addr)
		for name, value := range map[string]string{"PORT": port, "RESOLVER": n.Resolver.Addr, "EGRESS": n.Egress.URL,
			"DUT": n.DUT.URL} {
			ts.Setenv(name, value)
		}
	case "dut":
		action, ok := map[string]lab.Action{"decrypt": lab.Decrypt, "bypass": lab.Bypass, "block": lab.Block,
			"refuse": lab.Refuse, "reset": lab.Reset}[args[2]]
		latency, err := time.ParseDuration(append(args, "0")[3])
		if !ok || err != nil {
			ts.Fatalf("usage: lab dut HOST ACTION [LATENCY]")
		}
		internetOf(ts).DUT.Set(args[1], lab.Rule{Action: action, Latency: latency})
	case "dns":
		internetOf(ts).Resolver.Set(args[1], args[2:]...)
	case "resolver":
		rcodes := map[string]int{
			"works":    dns.RcodeSuccess,
			"nxdomain": dns.RcodeNameError,
			"servfail": dns.RcodeServerFailure,
		}
		rcode, ok := rcodes[args[2]]
		if !ok {
			ts.Fatalf("usage: lab resolver HOST ANSWER")
		}
		internetOf(ts).Resolver.Fail(args[1], rcode)
	case "login":
		args = append(args, "", "")
		internetOf(ts).DUT.RequireLogin(args[1], args[2])
	case "login-inside":
		internetOf(ts).DUT.AskInsideTunnels()
	case "requests":
		origin, out := internetOf(ts).Origin, ts.Stdout()
		for _, r := range origin.Requests() {
			_, _ = out.Write([]byte(r.Method + " " + r.URL + "\n"))
		}
		origin.Reset()
	default:
		ts.Fatalf("no lab command %q", args[0])
	}
}
