//go:build lab

package probe

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/origin"
)

// The test of deploy/origin.yaml is here because this package starts an API server anyway. The pod's own
// arguments run as its user, with its sysctl, no capability and every file system read-only.
func TestDeployedOrigin(t *testing.T) {
	cluster := lab.SharedCluster(t)
	cluster.Namespace(t, "origin")
	kubectl := func(args ...string) string {
		return cluster.Kubectl(t, "", append([]string{"-n", "origin"}, args...)...)
	}
	kubectl("label", "namespace", "origin", "pod-security.kubernetes.io/enforce=restricted")
	kubectl("create", "secret", "generic", "pure-origin", "--from-literal=token=letmein")
	kubectl("apply", "--validate=strict", "-f", "../../deploy/origin.yaml")
	service := gjson.Get(kubectl("get", "service", "pure-origin", "-o", "json"), "spec")
	var pod gjson.Result
	lab.WaitFor(t, "a pod that the restricted policy admits and the Service selects", func() error {
		text, err := cluster.Call(http.MethodGet,
			"/api/v1/namespaces/origin/pods?labelSelector=app%3D"+service.Get("selector.app").Str, "")
		pod = gjson.Get(text, "items.0.spec")
		if !pod.Exists() {
			return fmt.Errorf("none yet: %w", err)
		}
		return nil
	})
	container, sysctl := pod.Get("containers.0"), pod.Get("securityContext.sysctls.0")
	lab.Says(t, service.Get("ports.#.targetPort").Raw+container.Get("ports.#.containerPort").Raw, `^(\[443,80\]){2}$`)
	secret := container.Get("env.0.valueFrom.secretKeyRef")
	token := kubectl("get", "secret", secret.Get("name").Str,
		"-o", "go-template={{.data."+secret.Get("key").Str+" | base64decode}}")

	dir := lab.Dir(t)
	lab.Run(t, "install", "-m", "755", lab.Binary(t), dir+"/pure")
	setUp := fmt.Sprintf(`ip link set lo up; echo %s >/proc/sys/%s; mount -o remount,bind,ro /
		mount -o remount,bind,ro /dev/shm; mount --bind -o ro "$TMPDIR" "$TMPDIR"; exec "$@"`,
		sysctl.Get("value"), strings.ReplaceAll(sysctl.Get("name").Str, ".", "/"))
	user := pod.Get("securityContext.runAsUser").String()
	args := []string{
		"--net", "--mount", "sh", "-ec", setUp, "sh", "setpriv", "--reuid", user, "--regid", user, "--clear-groups",
		"env", "-i", "XDG_STATE_HOME=/state", container.Get("env.0.name").Str + "=" + token, dir + "/pure",
	}
	for _, arg := range container.Get("args").Array() {
		args = append(args, arg.Str)
	}
	pure := lab.StartDaemon(t, "unshare", args...)
	lab.WaitFor(t, "the origin", func() error {
		if said := read(pure.Log); !strings.Contains(said, "serving") {
			return fmt.Errorf("it says %q", said)
		}
		return nil
	})

	const host = "a.origin.example.com"
	sh := lab.NewShell(t, "")
	sh.Run(0, "openssl x509 <"+pure.Log+" >ca.pem")
	curl := fmt.Sprintf("nsenter -n -t %d curl -sf --cacert ca.pem --resolve %s:443:127.0.0.1 https://%[2]s/",
		pure.Process.Pid, host)
	sh.Run(22, curl)
	lab.Says(t, sh.Run(0, curl+" -H '"+origin.HeaderPass+": "+origin.Pass(token, host)+"'").Stdout,
		origin.Marker(token, host))
}
