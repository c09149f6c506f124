package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Neighbor is a BGP peer.
type Neighbor struct {
	Addr string
	AS   int
	Port int // 0 is 179; -1 is a peer that only dials
}

// GoBGP is a real gobgpd, which listens only on Addr. Fill in its fields, then call Start.
type GoBGP struct {
	Dir       string
	AS        int
	Addr      string
	ID        string // by default Addr
	Port      int    // 0 is 179; -1 only dials
	API       string // HOST:PORT
	Neighbors []Neighbor
	Prefix    []string // the words before its command, such as a node's
	Flags     []string

	cmd *exec.Cmd
}

// Start starts the daemon, or starts it afresh after Close, and waits for its API.
func (g *GoBGP) Start() *GoBGP {
	config := fmt.Sprintf("[global.config]\nas = %d\nrouter-id = %q\nport = %d\nlocal-address-list = [%q]\n", g.AS,
		cmp.Or(g.ID, g.Addr), cmp.Or(g.Port, 179), g.Addr)
	for _, n := range g.Neighbors {
		config += fmt.Sprintf(`[[neighbors]]
config = { neighbor-address = %q, peer-as = %d }
timers.config = { connect-retry = 1 }
transport.config = { remote-port = %d, passive-mode = %t }
graceful-restart.config = { enabled = true, restart-time = 120 }
afi-safis = [
  { config = { afi-safi-name = "ipv4-unicast" }, mp-graceful-restart = { config = { enabled = true } } },
  { config = { afi-safi-name = "ipv6-unicast" }, mp-graceful-restart = { config = { enabled = true } } } ]
`, n.Addr, n.AS, cmp.Or(max(n.Port, 0), 179), n.Port < 0)
	}
	file := WriteFile(g.Dir, fmt.Sprintf("gobgpd-%d.toml", g.AS), config)
	words := slices.Concat(g.Prefix,
		[]string{GoTool("gobgpd"), "-f", file, "--api-hosts", g.API, "--pprof-disable", "-p"}, g.Flags)
	g.cmd = exec.Command(words[0], words[1:]...)
	check(g.cmd.Start())
	Await(func() error { return listening(g.API) })
	return g
}

// Close kills the daemon, so its peers keep its routes as stale.
func (g *GoBGP) Close() {
	_ = g.cmd.Process.Kill()
	_ = g.cmd.Wait()
}

// Try runs the gobgp command on the daemon.
func (g *GoBGP) Try(line string) (string, error) {
	args := append([]string{"--target", g.API}, strings.Fields(line)...)
	out, err := exec.Command(GoTool("gobgp"), args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("gobgp %s: %w: %s", line, err, out)
	}
	return string(out), err
}

// Do is Try for a command that must work. It waits for a daemon that is still reading its config.
func (g *GoBGP) Do(line string) string {
	out, err := g.Try(line)
	if err != nil {
		Await(func() error {
			if out, err := g.Try("global"); err != nil || !strings.Contains(out, fmt.Sprint(g.AS)) {
				return errors.Join(err, errors.New("gobgpd has not started"))
			}
			return nil
		})
		out = must(g.Try(line))
	}
	return out
}

// Routes returns a line for each path in the table: its prefix, its peer and its attributes.
func (g *GoBGP) Routes() (lines []string) {
	for _, family := range []string{"ipv4", "ipv6"} {
		gjson.Parse(g.Do("-j global rib -a " + family)).ForEach(func(prefix, paths gjson.Result) bool {
			for _, p := range paths.Array() {
				lines = append(lines, fmt.Sprint(prefix, " ", p.Get("neighbor-ip"), " ", p.Get("attrs.#(type!=14)#"),
					p.Get("attrs.#(type==14).nexthop")))
			}
			return true
		})
	}
	slices.Sort(lines)
	return lines
}
