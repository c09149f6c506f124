package lab

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

// Node is a network namespace inside the sealed one, on a bridge with all other nodes.
type Node struct{ Name, Addr, Addr6 string }

var nodes struct {
	bridge sync.Once
	count  atomic.Int32
}

// NewNode makes a node that lasts as long as the sealed namespace.
func NewNode(t testing.TB) Node {
	t.Helper()
	RequireSealed(t)
	nodes.bridge.Do(func() {
		Run(t, "sh", "-ec", "ip link add bench type bridge; ip link set bench address 02:00:00:00:00:01 up; "+
			"ip addr add 10.99.255.1/16 dev bench")
	})
	i := nodes.count.Add(1)
	n := Node{fmt.Sprint("n", i), fmt.Sprintf("10.99.%d.%d", i/200, i%200+1), fmt.Sprint("fd99::", i)}
	Run(t, "sh", "-ec", `ip netns add $1; ip link add $1 type veth peer name eth0 netns $1; ip link set $1 master bench up
		printf 'link set lo up\nlink set eth0 up\naddr add %s/16 dev eth0\naddr add %s/64 dev eth0 nodad\n' $2 $3 | `+
		`ip -n $1 -batch -`, "sh", n.Name, n.Addr, n.Addr6)
	return n
}

// In returns the words that run a program in the node.
func (n Node) In(command ...string) []string {
	return append([]string{"ip", "netns", "exec", n.Name}, command...)
}
