package nmap

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
)

const (
	// maxHost holds a host with all 65,535 ports open and named.
	maxHost = 16 << 20
	// maxDepth bounds the elements that are open around the hosts, where nmap has one.
	maxDepth = 100
)

type xmlHost struct {
	Addresses []struct {
		Addr string `xml:"addr,attr"`
		Type string `xml:"addrtype,attr"`
	} `xml:"address"`
	Names []struct {
		Name string `xml:"name,attr"`
		Type string `xml:"type,attr"`
	} `xml:"hostnames>hostname"`
	Ports []xmlPort `xml:"ports>port"`
}

type xmlPort struct {
	Protocol string `xml:"protocol,attr"`
	ID       string `xml:"portid,attr"`
	State    struct {
		State string `xml:"state,attr"`
	} `xml:"state"`
	Service struct {
		Name        string `xml:"name,attr"`
		Tunnel      string `xml:"tunnel,attr"`
		Fingerprint string `xml:"servicefp,attr"`
	} `xml:"service"`
	Scripts []struct {
		ID     string `xml:"id,attr"`
		Output string `xml:"output,attr"`
	} `xml:"script"`
}

func (s *scan) readXML(ctx context.Context, r io.Reader) (complete bool, err error) {
	limited := input.NewItemLimitReader(r, maxHost, "a host or another element",
		"Save the scan again with nmap -oX, and with fewer scripts")
	d := xml.NewDecoder(limited)
	// The text has been decoded by its byte order mark, whatever the declaration still says.
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for depth := 0; err == nil; {
		var token xml.Token
		limited.Renew()
		token, err = d.Token()
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		start, opens := token.(xml.StartElement)
		if _, closes := token.(xml.EndElement); closes || opens && start.Name.Local == "host" {
			depth--
		}
		if opens {
			depth++
		}
		if depth > maxDepth {
			return false, fault.Errorf("its elements are nested more than %d deep", maxDepth).
				WithHint("Save the scan again with nmap -oX")
		}
		switch start.Name.Local {
		case "nmaprun":
			for _, a := range start.Attr {
				if a.Name.Local == "start" {
					s.at, _ = strconv.ParseInt(a.Value, 10, 64) // else the date is unknown
				}
			}
		case "host":
			var h xmlHost
			err = d.DecodeElement(&h, &start)
			if err == nil {
				s.host(&h)
			}
		}
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && strings.HasPrefix(syntax.Msg, "unexpected EOF") {
		return false, nil
	} else if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

func (s *scan) host(h *xmlHost) {
	s.run.Count("scanned hosts", 1)
	// A PTR name is often the provider's, so only a name that the user typed is preferred to the address.
	var name string
	for _, n := range h.Names {
		if n.Type == "user" {
			name = n.Name
		}
	}
	for _, a := range h.Addresses {
		if a.Type != "mac" {
			name = cmp.Or(name, a.Addr)
		}
	}
	for _, p := range h.Ports {
		if p.Protocol == "tcp" && p.State.State == "open" {
			s.port(name, &p)
		}
	}
}

func (s *scan) port(host string, p *xmlPort) {
	v := service{port: p.ID, name: p.Service.Name, tls: p.Service.Tunnel == "ssl"}
	v.spokeHTTP = strings.Contains(p.Service.Fingerprint, `"HTTP/1\.`)
	scripts := map[string]string{}
	for _, script := range p.Scripts {
		scripts[script.ID] = script.Output
		v.spokeHTTP = v.spokeHTTP || strings.HasPrefix(script.ID, "http-") && !strings.HasPrefix(script.Output, "ERROR")
	}
	v.tls = v.tls || scripts["ssl-cert"] != ""
	origin := v.origin(host)
	if origin == "" {
		return
	}
	s.emitURL(origin, true)
	for name := range strings.SplitSeq(after(scripts["ssl-cert"], "Subject Alternative Name: "), ", ") {
		if name, ok := strings.CutPrefix(name, "DNS:"); ok && !strings.Contains(name, "*") {
			s.emitURL(v.origin(name), false)
		}
	}
	ref := cmp.Or(after(scripts["http-title"], "Did not follow redirect to "),
		after(scripts["http-title"], "Requested resource was "))
	if base, err := normalize.Parse(origin); err == nil && ref != "" {
		if target, err := normalize.Resolve(base, ref); err == nil {
			s.emitURL(target.String(), false)
		}
	}
}

// after returns the rest of the line that holds label.
func after(text, label string) string {
	_, rest, _ := strings.Cut(text, label)
	line, _, _ := strings.Cut(rest, "\n")
	return line
}
