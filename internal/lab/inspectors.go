package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Inspectors names the real TLS inspectors that StartInspector can start.
var Inspectors = []string{"squid", "mitmproxy", "e2guardian", "privoxy", "sslsplit"}

// Level is how well an inspector is set up.
type Level string

// The levels.
const (
	Default Level = "default" // the least that decrypts
	Good    Level = "good"    // strict about the site, and passes as many protocols as it can
	Bad     Level = "bad"     // accepts any certificate and suite
)

// Setup is an inspector's configuration. The zero Setup is its default.
type Setup struct {
	Level         Level
	Block, Bypass []string // hosts; SSLsplit can do neither
	// Extra is in the inspector's own words: lines of squid.conf, e2guardian.conf or a Privoxy actions file,
	// or arguments of mitmdump or sslsplit.
	Extra  []string
	Addon  string // mitmproxy only: the text of a Python addon
	Config string // mitmproxy only: the text of its config.yaml
}

// Inspector is a running inspector that signs with the internet's DUT CA. One runs at a time.
type Inspector struct {
	*Daemon
	Name string
	Ways []Way
}

// Way is how a client reaches an inspector: through its proxy port, or inline.
type Way struct {
	Name  string // "proxy" or "inline"
	Proxy string // empty if inline
}

// Command returns the line for pure or curl, sent this way. Both take --proxy.
func (w Way) Command(line string) string {
	if w.Proxy == "" {
		return Inline + line
	}
	return line + " --proxy " + w.Proxy
}

// The ports of every inspector but Squid.
const (
	inspectorProxy = "127.0.0.1:8080"
	inlineTLSPort  = "8443"
	inlinePort     = "8081"
)

const (
	modernSuites = "ECDHE+AESGCM:ECDHE+CHACHA20"
	weakSuites   = "ALL:@SECLEVEL=0"
)

// StartInspector starts one of Inspectors on a sealed internet, until the test ends.
func StartInspector(t testing.TB, n *Internet, name string, s Setup) *Inspector {
	t.Helper()
	RequireSealed(t)
	proxy, inline := Way{"proxy", "http://" + inspectorProxy}, Way{Name: "inline"}
	i := &Inspector{Name: name, Ways: []Way{proxy, inline}}
	switch name {
	case "squid":
		i.Daemon, i.Ways[0].Proxy = StartSquid(t, n, squidPolicy(s)).Daemon, SquidURL
	case "mitmproxy":
		i.Daemon = startMitmproxy(t, n, s)
	case "e2guardian":
		i.Daemon = startE2guardian(t, n, s)
	case "privoxy":
		i.Daemon, i.Ways = startPrivoxy(t, n, s), []Way{proxy}
	case "sslsplit":
		i.Daemon, i.Ways = startSSLsplit(t, n, s), []Way{inline}
	default:
		t.Fatalf("no inspector is called %s", name)
	}
	return i
}

// EachWay starts an inspector in a subtest, and runs test in a subtest of that for each way through it.
func EachWay(t *testing.T, n *Internet, name string, s Setup, test func(*testing.T, Way)) {
	t.Helper()
	t.Run(strings.TrimSuffix(name+"-"+string(s.Level), "-"), func(t *testing.T) {
		for _, way := range StartInspector(t, n, name, s).Ways {
			t.Run(way.Name, func(t *testing.T) { test(t, way) })
		}
	})
}

// divert sends the connections of commands that start with Inline to these local ports, until the test ends.
func divert(t testing.TB, tlsPort, plainPort string) {
	Run(t, "nft", fmt.Sprintf(`add table ip lab; add chain ip lab out { type nat hook output priority -100; };
		add rule ip lab out meta skgid 64242 tcp dport 443 redirect to :%s;
		add rule ip lab out meta skgid 64242 tcp dport 80 redirect to :%s`, tlsPort, plainPort))
	t.Cleanup(func() { Run(t, "nft", "delete table ip lab") })
}

// waitForPort asks the kernel, since an inline port would pass a test connection on to itself.
func waitForPort(t testing.TB, name, port string) {
	t.Helper()
	WaitFor(t, name, func() error {
		if Run(t, "ss", "-Htln", "sport = :"+port) == "" {
			return fmt.Errorf("nothing listens on port %s", port)
		}
		return nil
	})
}

func squidPolicy(s Setup) string {
	var lines []string
	for _, host := range s.Bypass {
		lines = append(lines, "acl bypassed ssl::server_name "+host, "ssl_bump splice bypassed")
	}
	for _, host := range s.Block {
		lines = append(lines, "acl blocked dstdomain -n "+host, "http_access deny blocked !CONNECT")
	}
	lines = append(lines, map[Level][]string{
		Good: {
			"tls_outgoing_options min-version=1.2 cipher=" + modernSuites + ":@SECLEVEL=2",
			"http_upgrade_request_protocols websocket allow all",
		},
		Bad: {
			"sslproxy_cert_error allow all", "sslproxy_cert_sign signTrusted all",
			"sslproxy_cert_adapt setValidAfter all", "sslproxy_cert_adapt setValidBefore all",
			"tls_outgoing_options min-version=1.0 flags=DONT_VERIFY_PEER cipher=" + weakSuites,
		},
	}[s.Level]...)
	return strings.Join(append(lines, s.Extra...), "\n")
}

func startMitmproxy(t testing.TB, n *Internet, s Setup) *Daemon {
	dir := Dir(t)
	WriteFile(dir, "mitmproxy-ca.pem", string(n.DUT.CA.KeyPEM())+string(n.DUT.CA.PEM()))
	args := []string{"--mode", "regular@" + inspectorProxy, "--mode", "transparent@127.0.0.1:" + inlineTLSPort}
	settings := append([]string{"confdir=" + dir, "ssl_verify_upstream_trusted_ca=" + n.OriginCA}, map[Level][]string{
		Good: {"stream_large_bodies=1", "ciphers_server=" + modernSuites},
		Bad:  {"ssl_insecure=true", "tls_version_server_min=TLS1", "ciphers_server=" + weakSuites, "http2=false"},
	}[s.Level]...)
	for _, setting := range settings {
		args = append(args, "--set", setting)
	}
	for _, host := range s.Block {
		args = append(args, "--set", "block_list=/~d ^"+regexp.QuoteMeta(host)+"$/403")
	}
	for _, host := range s.Bypass {
		args = append(args, "--ignore-hosts", "^"+regexp.QuoteMeta(host)+":")
	}
	if s.Config != "" {
		WriteFile(dir, "config.yaml", s.Config)
	}
	if s.Addon != "" {
		args = append(args, "-s", WriteFile(dir, "addon.py", s.Addon))
	}
	d := StartDaemon(t, "mitmdump", append(args, s.Extra...)...)
	waitForPort(t, "mitmproxy", "8080")
	waitForPort(t, "mitmproxy", inlineTLSPort)
	divert(t, inlineTLSPort, inlineTLSPort)
	return d
}

func startSSLsplit(t testing.TB, n *Internet, s Setup) *Daemon {
	if len(s.Block)+len(s.Bypass) > 0 {
		t.Fatal("SSLsplit can neither block nor bypass a host")
	}
	// Its getaddrinfo fails on a machine whose only address is 127.0.0.1.
	Run(t, "ip", "address", "replace", "127.0.10.80/32", "dev", "lo")
	key := WriteFile(Dir(t), "ca.key", string(n.DUT.CA.KeyPEM()))
	args := append([]string{"SSL_CERT_FILE=" + n.OriginCA, Tool(t, "sslsplit"), "-c", n.DUTCA, "-k", key}, s.Extra...)
	secure := "https"
	switch s.Level {
	case Good:
		args = append(args, "-o", "VerifyPeer=yes", "-o", "AddSNIToCertificate=no", "-s", modernSuites+":@SECLEVEL=2")
		secure = "ssl"
	case Bad:
		args = append(args, "-s", weakSuites)
	}
	d := StartDaemon(t, "env", append(args, secure, "127.0.0.1", inlineTLSPort, "http", "127.0.0.1", inlinePort)...)
	waitForPort(t, "SSLsplit", inlineTLSPort)
	divert(t, inlineTLSPort, inlinePort)
	return d
}

func startE2guardian(t testing.TB, n *Internet, s Setup) *Daemon {
	dir := Dir(t)
	Run(t, "cp", "-r", "/etc/e2guardian/.", dir)
	check(os.MkdirAll(dir+"/private/generatedcerts", 0o755))
	check(os.Mkdir(dir+"/roots", 0o755))
	WriteFile(dir, "private/ca.pem", string(n.DUT.CA.PEM()))
	WriteFile(dir, "private/ca.key", string(n.DUT.CA.KeyPEM()))
	WriteFile(dir, "private/cert.key", string(n.DUT.CA.KeyPEM()))
	WriteFile(dir, "roots/origin.pem", string(must(os.ReadFile(n.OriginCA))))
	Run(t, "openssl", "rehash", dir+"/roots")
	WriteFile(dir, "lists/bannedsitelist", strings.Join(s.Block, "\n")+"\n")
	WriteFile(dir, "lists/exceptionsitelist", strings.Join(s.Bypass, "\n")+"\n")
	// The dates that it ships with have passed.
	settings := append([]string{
		"enablessl = on", "filterip = 127.0.0.1", "httpworkers = 200", "sslcertificatepath = '" + dir + "/roots'",
		"loglocation = '" + dir + "/access.log'", "pidfilename = '" + dir + "/pid'",
		fmt.Sprint("generatedcertstart = ", time.Now().Add(-24*time.Hour).Unix()),
		fmt.Sprint("generatedcertend = ", time.Now().AddDate(1, 0, 0).Unix()),
	}, s.Extra...)
	if s.Level == Good {
		conf := WriteFile(dir, "openssl.conf", "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\n"+
			"MinProtocol = TLSv1.2\nCipherString = "+modernSuites+":@SECLEVEL=2\n")
		settings = append(settings, "useopensslconf = on", "opensslconffile = '"+conf+"'")
	}
	group := []string{"sslmitm = on"}
	if s.Level == Bad {
		group = append(group, "mitmcheckcert = off")
	}
	for name, lines := range map[string][]string{"e2guardian.conf": settings, "e2guardianf1.conf": group} {
		text := strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(dir, name)))), "/etc/e2guardian", dir)
		for _, line := range lines {
			key, _, _ := strings.Cut(line, " ")
			text = regexp.MustCompile(`(?m)^`+key+` *=.*$`).ReplaceAllString(text, "") + line + "\n"
		}
		WriteFile(dir, name, text)
	}
	Run(t, "chown", "-R", "e2guardian", dir)
	d := StartDaemon(t, "e2guardian", "-N", "-c", dir+"/e2guardian.conf")
	waitForPort(t, "e2guardian", inlineTLSPort)
	divert(t, inlineTLSPort, "8080")
	return d
}

func startPrivoxy(t testing.TB, n *Internet, s Setup) *Daemon {
	dir := Dir(t)
	WriteFile(dir, "ca.pem", string(n.DUT.CA.PEM()))
	WriteFile(dir, "ca.key", string(n.DUT.CA.KeyPEM()))
	actions := []string{"{+https-inspection}", "/"}
	var suites string
	switch s.Level {
	case Good:
		actions = append(actions, "{-filter}", "/")
		suites = "cipher-list TLS-ECDHE-RSA-WITH-AES-128-GCM-SHA256:TLS-ECDHE-ECDSA-WITH-AES-128-GCM-SHA256\n"
	case Bad:
		actions = append(actions, "{+ignore-certificate-errors}", "/")
	}
	actions = append(append(actions, "{+block{policy}}"), s.Block...)
	actions = append(append(actions, "{-https-inspection}"), s.Bypass...)
	file := WriteFile(dir, "lab.action", strings.Join(append(actions, s.Extra...), "\n")+"\n")
	shipped := regexp.MustCompile(`(?m)^(listen-address|logdir|logfile) .*$`).
		ReplaceAllString(string(must(os.ReadFile("/etc/privoxy/config"))), "")
	conf := WriteFile(dir, "config", shipped+fmt.Sprintf(`listen-address %[1]s
debug 8192
actionsfile %[2]s
ca-directory %[3]s
ca-cert-file ca.pem
ca-key-file ca.key
certificate-directory %[3]s
trusted-cas-file %[4]s
`, inspectorProxy, file, dir, n.OriginCA)+suites)
	d := StartDaemon(t, "privoxy", "--no-daemon", conf)
	waitForPort(t, "Privoxy", "8080")
	return d
}
