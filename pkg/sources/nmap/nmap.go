// Package nmap finds the web servers in nmap's XML and grepable output.
package nmap

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// Sniff reports whether the first bytes of a file are nmap's.
func Sniff(head []byte) bool { return isXML(head) || isGrepable(head) }

func isXML(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) && bytes.Contains(head, []byte("<nmaprun"))
}

func isGrepable(head []byte) bool {
	head = bytes.TrimSpace(head)
	return (bytes.HasPrefix(head, []byte("# Nmap ")) || bytes.HasPrefix(head, []byte("Host: "))) &&
		regexp.MustCompile(`(?m)^Host: \S+ \(.*\)\s+(Ports|Status): |\A# Nmap .* -oG`).Match(head)
}

// Read is the sources.Reader for both forms. An interrupted scan gives what came before, and says so.
func Read(ctx context.Context, r io.Reader, run *record.Run, emit sources.Emit) error {
	buffered := bufio.NewReaderSize(r, input.HeadSize)
	head, _ := buffered.Peek(input.HeadSize) // an error comes again with the next read
	s := &scan{run: run, emit: emit}
	var complete bool
	var err error
	switch {
	case isXML(head):
		complete, err = s.readXML(ctx, buffered)
	case isGrepable(head):
		complete, err = s.readGrepable(ctx, buffered)
	default:
		err = fault.Errorf("not nmap's XML or grepable output").WithHint("Scan with -oX or -oG")
	}
	if err == nil && !complete {
		run.Notef("an nmap scan was cut short; the hosts before the cut were read")
	}
	return err
}

type scan struct {
	run  *record.Run
	emit sources.Emit
	at   int64
}

// service is what nmap knows of an open TCP port.
type service struct {
	port, name string
	tls        bool
	spokeHTTP  bool // it answered a probe or a script in HTTP, whatever its name
}

// origin returns the service's origin on host, or "" if it is no web server.
func (s service) origin(host string) string {
	web := strings.HasPrefix(s.name, "http") && !strings.HasPrefix(s.name, "http-rpc") ||
		slices.Contains([]string{"www", "www-http"}, s.name)
	if !web && !s.spokeHTTP {
		return ""
	}
	if s.tls || strings.HasPrefix(s.name, "https") {
		return "https://" + net.JoinHostPort(host, s.port)
	}
	return "http://" + net.JoinHostPort(host, s.port)
}

// emitURL emits a URL. One that a certificate or a redirect only named may lie outside what was
// scanned, and has the weakest evidence.
func (s *scan) emitURL(url string, scanned bool) {
	evidence, count := record.EvidenceURL, "web ports"
	if !scanned {
		evidence, count = record.EvidenceList, "URLs named by certificates and redirects"
	}
	s.run.Count(count, 1)
	s.emit([]sources.Sighting{{URL: []byte(url), At: s.at, Source: record.SourceNmap, Evidence: evidence}})
}
