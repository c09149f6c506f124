//go:build lab

package windows

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"pure.example/pure/internal/lab"
)

// TestUnderWine shares one installation, which takes most of the time to make.
func TestUnderWine(t *testing.T) {
	m := newMachine(t)
	for _, c := range []struct {
		name string
		test func(*testing.T, *lab.Shell)
	}{
		{"release", release},
		{"platform", platform},
		{"check", m.check},
		{"pipeline", m.pipeline},
		{"failures", m.failures},
		{"interrupt", m.interrupt},
		{"refusals", refusals},
		{"edge", m.edge},
		{"system proxy", m.systemProxy},
		{"single sign-on", m.singleSignOn},
		{"trust store", m.trustStore},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, m.shell(t)) })
	}
}

func release(t *testing.T, sh *lab.Shell) {
	lab.Says(t, sh.Run(0, "pure version").Stdout, `pure 1\.2\.3,.*windows/amd64`)
	lab.Says(t, sh.Run(0, "cd $BIN/dist && sha256sum -c SHA256SUMS").Stdout, "zip: OK")
	lab.Says(t, sh.Run(0, "cd $BIN/release && cat pure-completion.ps1 THIRD-PARTY docs/getting-started.md").Stdout,
		"Register-ArgumentCompleter", "==== github.com/alexbrainman/sspi")
}

func platform(t *testing.T, sh *lab.Shell) {
	lab.Says(t, sh.Run(0, "wine $BIN/platform.test.exe -test.v -test.timeout=2m").Stdout, "PASS: TestNothingOutlives")
}

func (m *machine) check(t *testing.T, sh *lab.Shell) {
	m.DUT.Set("blocked.test", lab.Rule{Action: lab.Reset})
	sh.Run(0, "sed -i /^state:/d pure.yaml")
	lab.Says(t, sh.Run(0, "pure check https://a.test/ --format json").Stdout, `"verdict": ?"pass"`)
	lab.Says(t, sh.Run(5, "pure check https://blocked.test/ --format json").Stdout, `"verdict": ?"fail"`)
	sh.Run(0, "ls $WINEPREFIX/drive_c/users/*/AppData/Local/pure/pure.db")
}

func (m *machine) pipeline(t *testing.T, sh *lab.Shell) {
	const title = "Café 日本 😀"
	m.Origin.Handle("c.test", func(w http.ResponseWriter, _ *http.Request) { lab.Page(w, http.StatusOK, title) })
	sh.Run(0, `for h in a b c; do for i in $(seq 12); do
		echo "$(date +%s).000 5 10.0.0.$i TCP_TUNNEL/200 900 CONNECT $h.test:443 - HIER_DIRECT/192.0.2.1 -"
		done > "día $h.log"; done`)
	// PowerShell 5.1 turns each byte outside ASCII into a question mark, ends lines with CRLF, and saves UTF-16.
	const pipe = ` | LC_ALL=C sed 's/[^ -~]/?/g; s/$/\r/' | `
	sh.Run(0, "pure discover '*.log'"+pipe+"pure pvi"+pipe+"pure pvp"+pipe+
		"tee checked | pure report --exit-code && iconv -t UTF-16 checked > wide")
	lab.Says(t, sh.Read("report.html"), "a.test", "b.test", "c.test")
	sh.Run(0, "pure pvp wide --save again && pure report again --exit-code && pure audit verify")
	lab.Says(t, sh.Read("again"), title)
	if strings.Contains(sh.Read("again"), "edited") {
		t.Errorf("the records count as edited:\n%s", sh.Read("again"))
	}

	sh.Run(0, "pure plan --mode lab --out plan checked && pure plan --mode lab --out plan again")
	lab.Says(t, sh.Run(5, "pure run --mode lab plan -- cmd /c echo load started").Stdout, "load started")
	sh.Run(0, "pure snapshot salvage --out saved && pure audit verify --state saved")
	left := sh.Run(0, `find . $WINEPREFIX/drive_c/users -name '.?*' -o -name 'pure-*'`).Stdout
	if left != "" {
		t.Errorf("temporary files are left:\n%s", left)
	}
}

// serve gives each connection to port to handle, once the client has spoken.
func serve(t *testing.T, port string, handle func(*net.TCPConn)) {
	listener, err := net.Listen("tcp", lab.SealedOrigin+":"+port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = http.ReadRequest(bufio.NewReader(conn))
				handle(conn.(*net.TCPConn))
			}()
		}
	}()
}

func (m *machine) failures(t *testing.T, sh *lab.Shell) {
	serve(t, "8001", func(conn *net.TCPConn) { _ = conn.SetLinger(0) })
	serve(t, "8002", func(*net.TCPConn) {})
	serve(t, "8003", func(conn *net.TCPConn) { _, _ = io.Copy(io.Discard, conn) })
	m.Resolver.Fail("gone.test", dns.RcodeNameError)
	const kinds = ` | jq -r '.url + " " + (.pvi.failure.kind // "none")'`
	got := sh.Run(0, `printf 'http://%s/\n' a.test:8000 a.test:8001 a.test:8002 gone.test a.test | pure pvi`+kinds)
	lab.Says(t, got.Stdout, "8000/ refused", "8001/ reset", "8002/ closed", "gone.test/ nxdomain", "a.test/ none")
	lab.Says(t, sh.Run(0, "echo http://a.test:8003/ | pure pvi --timeout 1s"+kinds).Stdout, "8003/ timeout")
}

// interrupt presses Ctrl-C, which is what Wine makes of SIGINT.
func (m *machine) interrupt(t *testing.T, sh *lab.Shell) {
	asked := make(chan struct{}, 10)
	m.Origin.Handle("slow.test", func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	})
	lab.WriteFile(sh.Dir, "urls", "slow.test\n")
	cmd := sh.Command("exec pure pvi --timeout 1m urls 2>errors")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		<-asked
		_ = cmd.Process.Signal(os.Interrupt)
	}()
	_ = cmd.Wait()
	lab.Says(t, sh.Read("errors"), "interrupted")
}

func refusals(t *testing.T, sh *lab.Shell) {
	lab.Says(t, sh.Run(2, "pure discover --span eth0").Stderr, "only on Linux")
	for _, command := range []string{"piepa apply", "piepa restore", "run -- cmd /c exit"} {
		lab.Says(t, sh.Run(2, "pure "+command).Stderr, "isolation does not work on Windows")
	}
}

// edge shows that Edge is found and started. A program that ends at once stands in for it.
func (m *machine) edge(t *testing.T, sh *lab.Shell) {
	const program = `"$WINEPREFIX/drive_c/Program Files (x86)/Microsoft/Edge/Application/msedge.exe"`
	r := sh.Try("install -D $BIN/setup.exe " + program + "; pure doctor; rm " + program)
	lab.Says(t, r.Stdout+r.Stderr, `could be started: C:.*msedge\.exe`)
}

func (m *machine) systemProxy(t *testing.T, sh *lab.Shell) {
	set := func(name, value string) {
		sh.Run(0, `wine reg add 'HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings' /f /v `+name+" "+value)
	}
	routes := func() string {
		return sh.Run(0, `printf 'a.test\nb.test\n' | pure pvp --no-baseline --proxy system`).Stdout
	}
	proxy := strings.TrimPrefix(m.DUT.URL, "http://")
	set("ProxyServer", "/d 'ftp=a.test:1;https="+proxy+"'")
	lab.Says(t, sh.Run(2, "echo a.test | pure pvp --proxy system").Stderr, "names no proxy")
	set("ProxyEnable", "/t REG_DWORD /d 1")
	set("ProxyOverride", "/d '<local>;B.*'")
	lab.Says(t, routes(), `a\.test.*"route":"`+m.DUT.URL, `b\.test.*"route":"DIRECT"`)

	m.Origin.Handle("pac.test", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `function FindProxyForURL(u, h) { return h == "b.test" ? "PROXY `+proxy+`" : "DIRECT" }`)
	})
	set("AutoConfigURL", "/d http://pac.test/proxy.pac")
	lab.Says(t, routes(), `b\.test.*"route":"`+m.DUT.URL, `a\.test.*"route":"DIRECT"`)
}

// singleSignOn has Wine's SSPI sign in to Squid, whose helper from Samba checks the password.
func (m *machine) singleSignOn(t *testing.T, sh *lab.Shell) {
	lab.StartSquid(t, m.Internet, "auth_param ntlm program /usr/bin/ntlm_auth --helper-protocol=squid-2.5-ntlmssp "+
		"--configfile=/dev/null --username=alice --domain=LAB --password=right\n"+
		"acl known proxy_auth REQUIRED\nhttp_access deny !known\n")
	const visit = `; printf 'a.test\nhttp://b.test/\n' | pure pvp --no-baseline --proxy ` + lab.SquidURL
	const logon = `wine $BIN/setup.exe logon 127.0.0.1 'LAB\alice' `
	lab.Says(t, sh.Run(0, logon+"right"+visit).Stdout, `a\.test.*"outcome":"ok"`, `b\.test.*"outcome":"ok"`, `"auth":`)
	lab.Says(t, sh.Run(1, logon+"wrong"+visit).Stderr, "refused the credentials")
}

func (m *machine) trustStore(t *testing.T, sh *lab.Shell) {
	sh.Run(0, "sed -i 's/, ca: .*/}/' pure.yaml; openssl x509 -outform DER -out ca.cer -in "+m.DUTCA)
	lab.Says(t, sh.Try("pure ca https://a.test/").Stdout, "Lab Inspection CA; this machine does not trust it")
	sh.Run(0, "wine $BIN/setup.exe trust ca.cer")
	lab.Says(t, sh.Run(0, "pure ca https://a.test/ --save ca.pem").Stdout, "Lab Inspection CA; this machine trusts it")
	sh.Run(0, "cmp ca.pem "+m.DUTCA)
}
