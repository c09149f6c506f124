//go:build bench

package bench

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
)

func startCapacity(b *testing.B) (*lab.Internet, *lab.Shell) {
	n := lab.StartSealed(b)
	lab.StartPureOrigin(b, n, lab.PureOriginAddress, "")
	b.ReportMetric(0, "ns/op")
	return n, lab.NewShell(b, "")
}

func findLimit(b *testing.B, sh *lab.Shell, flags string) *result.Result {
	r := sh.Try("pure capacity --mode lab --origin " + lab.PureOriginDomain + " " + flags)
	res := new(result.Result)
	if err := json.Unmarshal([]byte(r.Stdout), res); err != nil {
		b.Fatal(err, r.Stderr)
	}
	if testing.Verbose() {
		fmt.Print(r.Stderr)
	}
	return res
}

// BenchmarkCapacityRelay finds the limit of a relay that admits 137 connections a second.
func BenchmarkCapacityRelay(b *testing.B) {
	const rate = 137
	n, sh := startCapacity(b)
	for name, excess := range map[string]lab.Excess{
		"queues": lab.ExcessWaits, "refuses": lab.ExcessIsRefused, "splices": lab.ExcessIsSpliced,
	} {
		relay := lab.StartLimitedRelay(b, lab.PureOriginAddress+":443", lab.Limit{
			Rate: rate, Excess: excess, Burst: 100 * time.Millisecond, CA: n.DUT.CA,
		})
		res := findLimit(b, sh, "--step 3s --start-rate 50 --max-rate 400 --proxy "+relay.URL)
		limit := res.Capacity.Connections
		b.ReportMetric(limit.Value, name+"-conn/s")
		if math.Abs(limit.Value/rate-1) > 0.1 || limit.AtLeast || (res.Verdict == result.Fail) != (name == "splices") {
			b.Errorf("a relay that %s above %d gave %s and %+v", name, rate, res.Verdict, limit)
		}
	}
}

// BenchmarkCapacityRFC9411 makes a whole search with that method's validity limits, and shorter steps.
func BenchmarkCapacityRFC9411(b *testing.B) {
	const rate = 137
	n, sh := startCapacity(b)
	relay := lab.StartLimitedRelay(b, lab.PureOriginAddress+":443", lab.Limit{Rate: rate, CA: n.DUT.CA})
	limit := findLimit(b, sh, "--rfc9411 --size 1k --step 4s --start-rate 50 --max-rate 400 --proxy "+relay.URL).
		Capacity.Connections
	b.ReportMetric(limit.Value, "conn/s")
	if math.Abs(limit.Value/rate-1) > 0.1 || limit.AtLeast {
		b.Errorf("a limit of %d gave %+v", rate, limit)
	}
}

// benchmarkSquid finds Squid's limit three times, and wants the highest within 15% of the lowest.
func benchmarkSquid(b *testing.B, policy, rates string) {
	n, sh := startCapacity(b)
	lab.StartSquid(b, n, policy)
	var limits []float64
	for i := range 3 {
		limit := findLimit(b, sh, "--step 3s --proxy "+lab.SquidURL+" "+rates).Capacity.Connections
		b.Logf("%+v", limit)
		b.ReportMetric(limit.Value, fmt.Sprint("run", i+1, "-conn/s"))
		limits = append(limits, limit.Value)
	}
	spread := 100 * (slices.Max(limits)/slices.Min(limits) - 1)
	b.ReportMetric(spread, "spread-%")
	if spread > 15 {
		b.Errorf("the limits %v lie over 15%% apart", limits)
	}
}

func BenchmarkCapacitySquidDecrypting(b *testing.B) {
	benchmarkSquid(b, "", "--start-rate 60 --max-rate 1000")
}

func BenchmarkCapacitySquidSplicing(b *testing.B) {
	benchmarkSquid(b, "ssl_bump splice all", "--start-rate 300 --max-rate 4000")
}

// BenchmarkCapacitySquidRules splices after 2,000 patterns of no-decrypt rules have failed to match. That makes
// Squid the limit also where, with no rules, k6 and the origin would run out of processor first.
func BenchmarkCapacitySquidRules(b *testing.B) {
	var policy strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&policy, "acl private%d ssl::server_name_regex (^|\\.)bank%[1]d\\.test$\n", i)
		fmt.Fprintf(&policy, "ssl_bump splice private%d\n", i)
	}
	benchmarkSquid(b, policy.String()+"ssl_bump splice all", "--start-rate 60 --max-rate 4000")
}

// BenchmarkOriginHandshakes counts full TLS 1.3 handshakes with X25519, each with one answer of 1 kB, for
// each second of the server's own CPU time.
func BenchmarkOriginHandshakes(b *testing.B) {
	n := lab.StartSealed(b)
	ours := lab.StartPureOrigin(b, n, lab.PureOriginAddress, "")
	b.ReportMetric(0, "ns/op")
	for _, keyType := range []string{"p256", "rsa2048"} {
		nginx := startKeyedNginx(b, keyType)
		host := origin.LoadHost(keyType, "bench", "n0", lab.PureOriginDomain)
		servers := []struct {
			name, address string
			pid           int
		}{{"origin", lab.PureOriginAddress, ours.Process.Pid}, {"nginx", lab.NginxAddress, nginx.Process.Pid}}
		const rounds, each = 4, 1000
		var seconds [2]float64
		for round := range rounds + 1 {
			for i, s := range servers {
				before := cpuSeconds(b, s.pid)
				handshakes(b, s.address, host, each)
				if round > 0 { // the first makes the origin's key
					seconds[i] += cpuSeconds(b, s.pid) - before
				}
			}
		}
		for i, s := range servers {
			b.ReportMetric(rounds*each/seconds[i], s.name+"-"+keyType+"/core-s")
		}
		nginx.Kill()
	}
}

func startKeyedNginx(b *testing.B, keyType string) *lab.Daemon {
	var key crypto.Signer
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if keyType == "rsa2048" {
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	}
	if err != nil {
		b.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"*." + lab.PureOriginDomain}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		b.Fatal(err)
	}
	dir := lab.Dir(b)
	certFile, keyFile := lab.WriteCertificate(dir, "site", &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key})
	conf := lab.WriteFile(dir, "nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid %s/pid; events {}
http { access_log off; server {
  listen %s:443 ssl; ssl_certificate %s; ssl_certificate_key %s; ssl_protocols TLSv1.3; ssl_session_tickets off;
  ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256; return 200 %s;
} }`, dir, lab.NginxAddress, certFile, keyFile, strings.Repeat("x", 1000)))
	nginx := lab.StartDaemon(b, "nginx", "-e", "stderr", "-c", conf)
	lab.WaitFor(b, "nginx", func() error { return fetchOnce(lab.NginxAddress, lab.PureOriginDomain) })
	return nginx
}

func handshakes(b *testing.B, address, host string, n int) {
	var group errgroup.Group
	group.SetLimit(16)
	for range n {
		group.Go(func() error { return fetchOnce(address, host) })
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}

func fetchOnce(address, host string) error {
	request, err := http.NewRequest(http.MethodGet, "https://"+address+origin.PathRandom+"1000", nil)
	if err != nil {
		return err
	}
	request.Host = host
	response, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		ServerName: host, InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519},
	}}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	if err == nil && size != 1000 {
		err = fmt.Errorf("%s with %d bytes", response.Status, size)
	}
	return err
}

// cpuSeconds returns the user and system time of a process whose name has no space.
func cpuSeconds(b *testing.B, pid int) (seconds float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Fatal(err)
	}
	for _, field := range strings.Fields(string(stat))[13:15] {
		ticks, err := strconv.ParseFloat(field, 64)
		if err != nil {
			b.Fatal(err)
		}
		seconds += ticks / 100
	}
	return seconds
}
