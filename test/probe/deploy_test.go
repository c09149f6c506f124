//go:build lab

package probe

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

const deploy = "../../deploy/probe/"

func TestAlerts(t *testing.T) {
	lab.Says(t, lab.Run(t, "promtool", "test", "rules", "testdata/alerts_test.yaml"), "SUCCESS")
}

func get(address string) (string, error) {
	response, err := http.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, text)
	}
	return string(text), err
}

// The Deployment's own arguments and config run as its user, with every file system read-only.
func TestDeployedProbe(t *testing.T) {
	cluster := lab.SharedCluster(t)
	cluster.Namespace(t, "probe")
	cluster.Kubectl(t, "", "label", "namespace", "probe", "pod-security.kubernetes.io/enforce=restricted")
	cluster.Kubectl(t, "", "-n", "probe", "apply", "--validate=strict", "-k", deploy)
	var pod gjson.Result
	lab.WaitFor(t, "a pod that the restricted policy admits", func() error {
		text, err := cluster.Call(http.MethodGet, "/api/v1/namespaces/probe/pods", "")
		if pod = gjson.Get(text, "items.0.spec"); !pod.Exists() {
			return fmt.Errorf("none yet: %w", err)
		}
		return nil
	})
	if !pod.Get("containers.0.securityContext.readOnlyRootFilesystem").Bool() {
		t.Error(pod)
	}
	lab.Says(t, cluster.Kubectl(t, "", "-n", "probe", "get", "deployment", "pure-probe", "-o", "json"),
		`"configmap.reloader.stakater.com/reload": "pure-probe"`)
	config := lab.WriteFile(lab.Dir(t), "pure.yaml",
		cluster.Kubectl(t, "", "-n", "probe", "get", "configmap", "pure-probe", "-o", `jsonpath={.data.pure\.yaml}`))

	n := lab.StartSealed(t)
	squid := lab.StartSquid(t, n, "")
	dir := lab.Dir(t)
	lab.Run(t, "install", "-m", "755", lab.Binary(t), dir+"/pure")
	args := []string{
		"--mount",
		"sh",
		"-ec",
		`mount -o remount,bind,ro /; mount -o remount,bind,ro /dev/shm; mount --bind -o ro "$TMPDIR" "$TMPDIR"; exec "$@"`,
		"sh",
		"setpriv",
		"--reuid",
		pod.Get("securityContext.runAsUser").String(),
		"--regid",
		"64242",
		"--clear-groups",
		"env",
		"-i",
		dir + "/pure",
	}
	for _, arg := range pod.Get("containers.0.args").Array() {
		args = append(args, strings.Replace(arg.Str, "/etc/pure/pure.yaml", config, 1))
	}
	pure := lab.StartDaemon(t, "unshare", append(args, "--interval", "200ms", "--dut-ca",
		lab.WriteFile(dir, "dut.pem", read(n.DUTCA)), "--ca-file", lab.WriteFile(dir, "origin.pem", read(n.OriginCA)))...)
	address := "127.0.0.1:" + pod.Get("containers.0.ports.0.containerPort").String()
	lab.WaitFor(t, "the health endpoint", func() error {
		_, err := get("http://" + address + pod.Get("containers.0.livenessProbe.httpGet.path").Str)
		return err
	})

	lab.WriteFile(dir, "alerts.yaml", strings.Replace(read(deploy+"alerts.yaml"), "interval: 15s", "interval: 200ms", 1))
	lab.StartDaemon(
		t,
		"prometheus",
		"--web.listen-address=127.0.0.1:9090",
		"--storage.tsdb.path="+dir+"/tsdb",
		"--config.file="+lab.WriteFile(
			dir,
			"prometheus.yml",
			fmt.Sprintf(
				"{global: {scrape_interval: 500ms}, rule_files: [alerts.yaml], scrape_configs: [{job_name: pure, "+
					"static_configs: [{targets: [%q]}]}]}",
				address,
			),
		),
	)
	answers := func(query string, at time.Duration, want string) {
		t.Helper()
		lab.WaitFor(t, query, func() error {
			text, err := get(
				fmt.Sprintf("http://127.0.0.1:9090/api/v1/query?time=%d&query=%s", time.Now().Add(at).Unix(),
					url.QueryEscape(query)),
			)
			if err == nil && !strings.Contains(text, want) {
				err = fmt.Errorf("no %s in %s", want, text)
			}
			return err
		})
	}
	dashboard := gjson.Parse(read(deploy + "dashboard.json"))
	queries := dashboard.Get("panels.#.targets.#.expr|@flatten").Array()
	if len(queries) != 4 {
		t.Fatal(queries)
	}
	for _, query := range queries {
		answers(query.Str, 0, `"target":"shop.persona.internal:443"`)
	}
	shows := func(at time.Duration, value, text, color string) {
		t.Helper()
		answers(queries[0].Str, at, `,"`+value+`"]}]`)
		if m := dashboard.Get("panels.0.fieldConfig.defaults.mappings.0.options." + value); m.Get("text").Str != text ||
			m.Get("color").Str != color {
			t.Errorf("%s shows as %s", value, m)
		}
	}
	shows(0, "3", "active", "green")
	answers(queries[1].Str, 0, n.DUT.CA.Cert.Subject.CommonName)
	const changed = `count(ALERTS{alertname="TLSDecryptModeChanged",alertstate="firing"}) or vector(0)`
	answers(changed, 0, `,"0"]`)
	squid.SetPolicy("ssl_bump splice all")
	shows(0, "2", "bypass", "yellow")
	answers(changed, 0, `,"1"]`)
	n.Origin.SetCertificate("shop.persona.internal", lab.NewCA("Somebody").Leaf("shop.persona.internal"))
	shows(0, "1", "unclassified", "red")
	lab.Says(t, read(pure.Log), `"mode":"active"`, `"mode":"bypass"`, "ngfw_ca_subject_pattern")
	lab.NewShell(t, "").Run(0, "curl -sf http://"+address+"/metrics | promtool check metrics")
	pure.Kill()
	shows(6*time.Minute, "0", "silent", "red")
}
