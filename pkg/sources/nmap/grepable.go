package nmap

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
)

// maxLine holds a host with all 65,535 ports.
const maxLine = 8 << 20

func (s *scan) readGrepable(ctx context.Context, r io.Reader) (complete bool, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	for lines.Scan() && ctx.Err() == nil {
		line := strings.TrimSpace(lines.Text())
		complete = complete || strings.HasPrefix(line, "# Nmap done")
		date, _, _ := strings.Cut(after(line, " scan initiated "), " as: ")
		if at, err := time.Parse(time.ANSIC, date); err == nil {
			s.at, complete = at.Unix(), false
		}
		rest, isHost := strings.CutPrefix(line, "Host: ")
		address, _, _ := strings.Cut(rest, " ")
		ports := after(rest, "Ports: ")
		if !isHost || ports == "" {
			continue
		}
		s.run.Count("scanned hosts", 1)
		for port := range strings.SplitSeq(ports, ", ") {
			// port/state/protocol/owner/service/…, where the service is as in "ssl|http?".
			if f := strings.Split(port, "/"); len(f) > 5 && f[1] == "open" && f[2] == "tcp" {
				name, tls := strings.CutPrefix(strings.TrimSuffix(f[4], "?"), "ssl|")
				if origin := (service{port: f[0], name: name, tls: tls}).origin(address); origin != "" {
					s.emitURL(origin, true)
				}
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return false, fault.Errorf("a line is past the limit of %d MiB", maxLine>>20).
			WithHint("Save the scan again with nmap -oG or -oX")
	}
	return complete, cmp.Or(lines.Err(), ctx.Err())
}
