package logs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
)

// udpBuffer is large enough for a burst. The kernel lowers it to net.core.rmem_max.
const udpBuffer = 32 << 20

func (l *listener) datagrams(ctx context.Context, conn *net.UDPConn) error {
	defer conn.Close()
	defer deadlineOnDone(ctx, conn)()
	_ = conn.SetReadBuffer(udpBuffer) // a smaller one shows in the count of drops
	p := *l.fresh
	defer l.add(&p.tally)
	datagram := make([]byte, 64<<10)
	for {
		n, err := conn.Read(datagram)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return err
		}
		unifyDelimiters(datagram[:n])
		l.take(&p, datagram[:n])
	}
	drops, known := kernelDrops(conn.LocalAddr().(*net.UDPAddr).Port)
	l.run.Count(countDropped, drops)
	if drops > 0 {
		l.run.Notef("to lose fewer datagrams, raise net.core.rmem_max or send over TCP")
	} else if !known {
		l.run.Notef("this system does not tell how many datagrams it dropped")
	}
	return nil
}

// kernelDrops returns how many datagrams Linux could not queue for a port.
func kernelDrops(port int) (drops int64, known bool) {
	for _, table := range []string{"/proc/net/udp", "/proc/net/udp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if f := strings.Fields(line); len(f) > 12 && strings.HasSuffix(f[1], fmt.Sprintf(":%04X", port)) {
				n, _ := strconv.ParseInt(f[len(f)-1], 10, 64)
				drops, known = drops+n, true
			}
		}
	}
	return drops, known
}
