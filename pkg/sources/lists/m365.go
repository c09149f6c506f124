package lists

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
)

func isM365(text []byte) bool {
	head := bytes.TrimSpace(text[:min(len(text), 4096)])
	return bytes.HasPrefix(head, []byte("[")) && bytes.Contains(head, []byte(`"serviceArea"`))
}

// m365Rows is topRows for Microsoft 365's endpoints, which have no rank. A wildcard cannot be
// fetched, and a host for mail or calls alone is no website.
func m365Rows(text []byte, found func(rank int, name []byte)) (skipped int64, err error) {
	var sets []struct {
		Hosts []string `json:"urls"`
		Ports string   `json:"tcpPorts"`
	}
	if json.Unmarshal(text, &sets) != nil {
		return 0, fault.Errorf("this is not the whole of Microsoft 365's list of endpoints").
			WithHint("Download it again, or use --api m365")
	}
	for _, set := range sets {
		for _, host := range set.Hosts {
			switch {
			case strings.ContainsAny(host, "*<"):
				skipped++
			case hasPort(set.Ports, 443):
				found(0, []byte("https://"+host))
			case hasPort(set.Ports, 80):
				found(0, []byte("http://"+host))
			default:
				skipped++
			}
		}
	}
	return skipped, nil
}

// hasPort looks in a list such as "80, 443, 50000-50019".
func hasPort(list string, port int) bool {
	for part := range strings.SplitSeq(strings.ReplaceAll(list, " ", ""), ",") {
		from, to, _ := strings.Cut(part, "-")
		low, _ := strconv.Atoi(from)
		high, _ := strconv.Atoi(to)
		if low <= port && port <= max(low, high) {
			return true
		}
	}
	return false
}
