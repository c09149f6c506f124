package lab

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// VyOSKey is the stand-in's API key.
const VyOSKey = "k3y-of-the-lab"

// VyOS stands in for the HTTP API of VyOS, as its sources describe it. A real FRR is behind it, as
// in VyOS, so commits reach real peers and `show` gives FRR's own text, in that version's columns.
// It is strict about deletes.
type VyOS struct {
	*httptest.Server
	// BeforeCommit, if set, is called while a commit holds the lock.
	BeforeCommit func()

	frr    *FRR
	base   []string
	showV6 string
	layout tableLayout

	commit   sync.Mutex
	mu       sync.Mutex
	networks map[string][]string // "FAMILY WORD PREFIX" to its options, such as "route-map TAG"
	commits  int
}

// tableLayout holds the columns at which a release of FRR starts "Network" and the networks below it.
type tableLayout struct{ header, ownRows, advertisedRows int }

// vyosLayouts gives each version of the stand-in the layout of its FRR.
var vyosLayouts = map[string]tableLayout{
	"1.3":              {3, 3, 3}, // FRR 7.5
	"1.4":              {4, 4, 4}, // FRR 9.1
	"rolling-frr-10.2": {5, 5, 4}, // 10.1 too
	"rolling-frr-10.3": {5, 5, 5},
}

// VyOSVersions lists what StartVyOS takes.
var VyOSVersions = slices.Sorted(maps.Keys(vyosLayouts))

// apply moves the columns of a table that the lab's own FRR has printed.
func (l tableLayout) apply(text string, advertised bool) string {
	width, own := l.ownRows, -1
	if advertised {
		width = l.advertisedRows
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		switch {
		case strings.Contains(line, "Network  "):
			own = strings.Index(line, "Network")
			line = strings.Repeat(" ", l.header) + line[own:]
		case line == "\n":
			own = -1
		case own >= 0:
			status := line[own-3 : own]
			if width > 3 { // the column of the RPKI code
				status = " " + status
			}
			line = fmt.Sprintf("%-*s%s", width, status, line[own:])
		}
		out.WriteString(line)
	}
	return out.String()
}

// StartVyOS starts a stand-in for one of VyOSVersions.
func StartVyOS(t testing.TB, frr *FRR, version string) *VyOS {
	v := &VyOS{frr: frr, base: []string{"protocols", "bgp"}, showV6: "bgp ipv6", networks: map[string][]string{}}
	v.layout = vyosLayouts[version]
	if version == "1.3" {
		v.base, v.showV6 = append(v.base, fmt.Sprint(frr.AS)), "ipv6 bgp"
	}
	v.Server = httptest.NewTLSServer(v)
	t.Cleanup(v.Close)
	return v
}

// Set commits one path below address-family, such as "ipv4-unicast network 192.0.2.0/24 route-map TAG".
func (v *VyOS) Set(path string) {
	whole := slices.Concat(v.base, []string{"address-family"}, strings.Fields(path))
	data := must(json.Marshal(map[string]any{"op": "set", "path": whole}))
	check(v.configure(gjson.ParseBytes(data)))
}

// State returns the networks of the configuration, and the number of commits so far.
func (v *VyOS) State() (networks map[string][]string, commits int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(v.networks), v.commits
}

func (v *VyOS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > 1<<20 {
		http.Error(w, "<html>413 Request Entity Too Large</html>", http.StatusRequestEntityTooLarge)
		return
	}
	status, data := http.StatusBadRequest, gjson.Parse(r.PostFormValue("data"))
	var result any
	var err error
	switch path := strings.Join(words(data.Get("path")), " "); {
	case r.PostFormValue("key") != VyOSKey:
		status, err = http.StatusUnauthorized, fmt.Errorf("Valid API key is required")
	case r.URL.Path == "/configure":
		err = v.configure(data)
	case r.URL.Path == "/retrieve" && data.Get("op").Str == "exists":
		result = path == "protocols bgp"
	case r.URL.Path == "/retrieve" && path == "protocols bgp":
		result = v.tree()
	case r.URL.Path == "/retrieve":
		err = fmt.Errorf("Configuration under specified path is empty\n")
	case r.URL.Path == "/show" && (strings.HasPrefix(path, "ip bgp") || strings.HasPrefix(path, v.showV6)):
		text := v.frr.Do("show " + strings.Replace(path, "ipv6 bgp", "bgp ipv6", 1))
		result = v.layout.apply(text, strings.HasSuffix(path, "advertised-routes"))
	default:
		v.frr.t.Errorf("VyOS was sent %s %s", r.URL.Path, data)
		err = fmt.Errorf("Invalid command")
	}
	reply := map[string]any{"success": err == nil, "data": result, "error": nil}
	w.Header().Set("Content-Type", "text/html")
	if err != nil {
		reply["error"] = err.Error()
		w.WriteHeader(status)
	}
	_ = json.MarshalWrite(w, reply)
}

func words(list gjson.Result) (all []string) {
	for _, word := range list.Array() {
		all = append(all, word.Str)
	}
	return all
}

func (v *VyOS) tree() map[string]any {
	root := map[string]any{}
	if len(v.base) == 2 {
		root["system-as"] = fmt.Sprint(v.frr.AS)
	}
	networks, _ := v.State()
	for name, options := range networks {
		at := root
		for _, step := range slices.Concat(v.base[2:], []string{"address-family"}, strings.Fields(name)) {
			if at[step] == nil {
				at[step] = map[string]any{}
			}
			at = at[step].(map[string]any)
		}
		for _, option := range options {
			key, value, valued := strings.Cut(option, " ")
			at[key] = value
			if !valued {
				at[key] = map[string]any{}
			}
		}
	}
	if len(root) == 0 {
		root[v.base[2]] = map[string]any{"parameters": map[string]any{}}
	}
	if len(v.base) > 2 { // a tag node is printed with its name
		return map[string]any{"bgp": root}
	}
	return root
}

// configure makes all operations, or none.
func (v *VyOS) configure(operations gjson.Result) error {
	v.commit.Lock()
	defer v.commit.Unlock()
	if v.BeforeCommit != nil {
		v.BeforeCommit()
	}
	networks, _ := v.State()
	var lines []string
	for _, op := range operations.Array() {
		path := words(op.Get("path"))
		if len(path) < len(v.base)+4 || !slices.Equal(path[:len(v.base)], v.base) {
			return fmt.Errorf("Configuration path: %v is not valid", path)
		}
		path = path[len(v.base)+1:]
		name, option, statement := strings.Join(path[:3], " "), strings.Join(path[3:], " "), path[1]+" "+path[2]
		options, exists := networks[name]
		if op.Get("op").Str == "delete" {
			if !exists {
				return fmt.Errorf("Cannot delete %v: path/value does not exist", path)
			}
			delete(networks, name)
			statement = "no " + statement
		} else {
			if option != "" && !slices.Contains(options, option) {
				options = append(slices.Clip(options), option)
			}
			networks[name], statement = options, statement+" "+strings.Join(options, " ")
		}
		lines = append(lines, "address-family "+strings.Replace(path[0], "-", " ", 1), statement, "exit-address-family")
	}
	v.frr.BGP(lines...)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.networks, v.commits = networks, v.commits+1
	return nil
}
