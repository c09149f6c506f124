package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"github.com/quic-go/quic-go"
	"github.com/rogpeppe/go-internal/testscript"

	"pure.example/pure/internal/lab"
)

func init() { scriptCommands["capture"] = cmdCapture }

// capture FILE CLIENTS VISIT… writes a pcap in which each client makes each visit:
// tls:HOST, quic:HOST, ech:COVER, dns:HOST, or METHOD:HOST/PATH.
func cmdCapture(ts *testscript.TestScript, _ bool, args []string) {
	var file bytes.Buffer
	var clients int
	_, err := fmt.Sscan(args[1], &clients)
	ts.Check(err)
	pcap := lab.NewPcap(&file)
	for client := range clients {
		for i, visit := range args[2:] {
			kind, name, _ := strings.Cut(visit, ":")
			to := func(port int) *lab.Flow {
				f := lab.NewFlow(fmt.Sprintf("10.77.0.%d:%d", client+1, 40000+i), fmt.Sprint("192.0.2.1:", port))
				f.Seq = crc32.ChecksumIEEE([]byte(visit))
				return f
			}
			switch kind {
			case "tls":
				pcap.Add(to(443).Send(lab.ClientHello(name, "h2"))...)
			case "ech":
				pcap.Add(to(443).Send(lab.CoveredHello(name, 7))...)
			case "quic":
				for _, initial := range lab.Initials(name, quic.Version1) {
					pcap.Add(to(443).UDP(initial))
				}
			case "dns":
				pcap.Add(to(53).UDP(lab.Question(1, name, 1)))
			default:
				host, path, _ := strings.Cut(name, "/")
				pcap.Add(
					to(80).Send(fmt.Appendf(nil, "%s /%s HTTP/1.1\r\nHost: %s\r\nCookie: id=hunter2\r\n\r\n", kind, path, host))...)
			}
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), file.Bytes(), 0o600))
}
