package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// The fixed addresses inside a sealed namespace.
const (
	SealedResolver = "127.0.10.53"
	SealedOrigin   = "127.0.10.10"
)

const sealedVariable = "LAB_SEALED"

// sealScript runs as process 1 of the new namespaces, so it reaps orphans and takes every
// server with it when it ends. Squid keeps named segments in /dev/shm.
const sealScript = `set -e
ip link set lo up
mount -t tmpfs -o mode=1777 lab /dev/shm
echo nameserver ` + SealedResolver + ` >"$TMPDIR/resolv.conf"
mount --bind "$TMPDIR/resolv.conf" /etc/resolv.conf
mkdir -p /run/netns
mount -t tmpfs lab /run/netns
"$@"
exit $?`

// Seal starts the test binary again in network, mount and process namespaces of its own, which
// have no route out, and exits with its status. Call it first in TestMain; it returns only inside.
func Seal() {
	if os.Getenv(sealedVariable) != "" {
		return
	}
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "lab: the tests against real servers make network namespaces: run them as root")
		os.Exit(1)
	}
	dir := must(os.MkdirTemp("", "lab"))
	check(os.Chmod(dir, 0o777|os.ModeSticky))
	args := []string{"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", sealScript, "sh"}
	cmd := exec.Command("unshare", append(args, os.Args...)...)
	// An inherited trust store or proxy would hide a lab's mistakes.
	cmd.Env = append(os.Environ(), sealedVariable+"=1", "TMPDIR="+dir, "SSL_CERT_FILE=", "SSL_CERT_DIR=",
		"HTTP_PROXY=", "HTTPS_PROXY=", "NO_PROXY=", "http_proxy=", "https_proxy=", "no_proxy=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	_ = os.RemoveAll(dir)
	if _, failed := errors.AsType[*exec.ExitError](err); !failed {
		check(err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}

// RequireSealed fails the test unless Seal has put it where no packet can leave.
func RequireSealed(t testing.TB) {
	t.Helper()
	if os.Getenv(sealedVariable) == "" {
		t.Fatal("this test needs a sealed namespace: call lab.Seal in TestMain")
	}
}

// StartSealed starts an internet on ports 53, 80 and 443 for the length of the test.
// The system's resolver is the lab's, so real programs reach the origin under any name.
func StartSealed(t testing.TB) *Internet {
	t.Helper()
	RequireSealed(t)
	n := start(Dir(t), SealedResolver+":53", SealedOrigin+":443", SealedOrigin+":80", rsaKey())
	t.Cleanup(n.Close)
	return n
}

// Dir returns a temporary folder that servers can still reach after they drop root.
func Dir(t testing.TB) string {
	dir := must(os.MkdirTemp("", "d"))
	check(os.Chmod(dir, 0o755))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
