// Package piepa isolates the test bench, which is called PIE-PA. A bench serves look-alike sites, the
// personas, on public addresses. For a test, this package stops their pods and withdraws their routes, and
// afterwards restores both.
//
// Two rules shape it. Each change is written to the journal, on disk and in the cluster, before it is
// made. After each change the state is read back, since a call can succeed and have no effect.
package piepa

import (
	"net/netip"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
)

// Options is the config's piepa section. A journal stores all of it but the durations.
type Options struct {
	Absent string `mapstructure:"absent" json:"absent,omitzero"` // why there is no bench
	Pods   Pods   `mapstructure:"pods" json:"pods"`
	BGP    BGP    `mapstructure:"bgp" json:"bgp"`
	DNS    DNS    `mapstructure:"dns" json:"dns"`

	Timeout time.Duration `mapstructure:"timeout" json:"-"` // for one call to a server
	Wait    time.Duration `mapstructure:"wait" json:"-"`    // for pods or routes to go, or to come back
	Recheck time.Duration `mapstructure:"recheck" json:"-"` // between checks during a run
}

// Pods says where the personas run.
type Pods struct {
	Absent     string   `mapstructure:"absent" json:"absent,omitzero"`
	Kubeconfig string   `mapstructure:"kubeconfig" json:"kubeconfig,omitzero"` // a list, as KUBECONFIG is
	Context    string   `mapstructure:"context" json:"context,omitzero"`
	Namespaces []string `mapstructure:"namespaces" json:"namespaces,omitempty"`
	Selector   string   `mapstructure:"selector" json:"selector,omitzero"`
	// PatchWorkloads allows pausing DaemonSets, Jobs and CronJobs, which takes a wider permission.
	PatchWorkloads bool `mapstructure:"patch_workloads" json:"patch_workloads,omitzero"`
	// Unmanaged holds patterns of workloads whose GitOps controller or operator has been suspended.
	Unmanaged []string `mapstructure:"unmanaged" json:"unmanaged,omitempty"`
}

// BGP says who announces the personas.
type BGP struct {
	Absent      string          `mapstructure:"absent" json:"absent,omitzero"`
	Routers     []RouterOptions `mapstructure:"routers" json:"routers,omitempty"`
	Witness     RouterOptions   `mapstructure:"witness" json:"witness,omitzero"`
	AllowCovers []netip.Prefix  `mapstructure:"allow_covers" json:"allow_covers,omitempty"` // wider routes that may stay
}

// RouterOptions says how to reach one router.
type RouterOptions struct {
	Kind        string   `mapstructure:"kind" json:"kind"`
	Name        string   `mapstructure:"name" json:"name,omitzero"`
	IgnorePeers []string `mapstructure:"ignore_peers" json:"ignore_peers,omitempty"` // they may be down, and are not read

	Address  string `mapstructure:"address" json:"address,omitzero"` // gobgp
	CertFile string `mapstructure:"cert_file" json:"cert_file,omitzero"`

	Command []string `mapstructure:"command" json:"command,omitempty"` // frr
	Quote   bool     `mapstructure:"quote" json:"quote,omitzero"`      // the command hands its arguments to a shell

	URL    string `mapstructure:"url" json:"url,omitzero"` // vyos
	KeyEnv string `mapstructure:"key_env" json:"key_env,omitzero"`
	Pin    string `mapstructure:"pin" json:"pin,omitzero"` // the SHA-256 of its certificate

	CA      string `mapstructure:"ca" json:"ca,omitzero"`             // gobgp and vyos
	KeyFile string `mapstructure:"key_file" json:"key_file,omitzero"` // gobgp's client key, or the API key of vyos
}

// DNS says which resolvers to ask. There are no defaults, since a resolver learns the private host names.
type DNS struct {
	Absent         string         `mapstructure:"absent" json:"absent,omitzero"`
	External       []string       `mapstructure:"external" json:"external,omitempty"`
	Internal       []string       `mapstructure:"internal" json:"internal,omitempty"`
	ExternalAbsent string         `mapstructure:"external_absent" json:"external_absent,omitzero"`
	InternalAbsent string         `mapstructure:"internal_absent" json:"internal_absent,omitzero"`
	HostsFiles     []string       `mapstructure:"hosts_files" json:"hosts_files,omitempty"` // beside this machine's
	NAT64          []netip.Prefix `mapstructure:"nat64" json:"nat64,omitempty"`             // the site's own prefixes
	// Rate is the most queries a second that one resolver gets; 0 is no limit.
	Rate float64 `mapstructure:"rate" json:"rate,omitzero"`
}

// Defaults returns the options of an empty config.
func Defaults() Options {
	return Options{Timeout: 30 * time.Second, Wait: 3 * time.Minute, Recheck: 5 * time.Second}
}

// Audit flags for what a config leaves out or lets pass.
const (
	FlagAbsent    = "absent-" // and the key
	FlagUnmanaged = "unmanaged-workloads"
	FlagCovers    = "covering-routes-allowed"
	FlagIgnored   = "peers-ignored"
)

// Part is a part of the bench that a config must describe or declare absent.
type Part struct {
	Name   string
	Set    bool
	Absent string // the reason

	key, absentKey string
}

// Parts returns the parts, in the order of the config.
func (o Options) Parts() []Part {
	reason := func(given ...string) string { return strings.TrimSpace(strings.Join(append(given, o.Absent), " ")) }
	d := o.DNS
	return []Part{
		{"pods", len(o.Pods.Namespaces) > 0, reason(o.Pods.Absent), "pods.namespaces", "pods.absent"},
		{"bgp", len(o.BGP.Routers) > 0, reason(o.BGP.Absent), "bgp.routers", "bgp.absent"},
		{"external-dns", len(d.External) > 0, reason(d.ExternalAbsent, d.Absent), "dns.external", "dns.external_absent"},
		{"internal-dns", len(d.Internal) > 0, reason(d.InternalAbsent, d.Absent), "dns.internal", "dns.internal_absent"},
	}
}

// Check reports options that contradict each other, and with production a part that is neither
// described nor declared absent. It returns the audit flags.
func (o Options) Check(production bool) (flags []string, err error) {
	if o.Timeout <= 0 || o.Wait <= 0 || o.Recheck <= 0 {
		return nil, fault.Usagef("piepa.timeout, piepa.wait and piepa.recheck must be above zero").
			WithHint("Give each a length of time, such as 30s")
	}
	var unset, hints []string
	for _, p := range o.Parts() {
		switch {
		case p.Set && p.Absent != "":
			return nil, fault.Usagef("piepa.%s is set, and that part is declared absent too", p.key).
				WithHint("Keep only the one that is true")
		case p.Set:
		case p.Absent != "" || !production:
			flags = append(flags, FlagAbsent+p.Name)
		default:
			unset = append(unset, p.Name)
			hints = append(hints, "Set piepa."+p.key+", or give piepa."+p.absentKey+" the reason why there is none")
		}
	}
	if len(unset) > 0 {
		return nil, &fault.Refusal{
			Gate: "isolation", Figures: "the config says nothing of the bench's " + strings.Join(unset, ", "),
			Hint: strings.Join(hints, "\n") + "\nWith no bench at all, set piepa.absent",
		}
	}
	if o.BGP.Witness.Kind != "" && len(o.BGP.Routers) == 0 {
		return nil, fault.Usagef("piepa.bgp has a witness and no routers").
			WithHint("List the routers that announce the personas")
	}
	if len(o.Pods.Unmanaged) > 0 {
		flags = append(flags, FlagUnmanaged)
	}
	if len(o.BGP.AllowCovers) > 0 {
		flags = append(flags, FlagCovers)
	}
	for _, r := range o.BGP.Routers {
		if len(r.IgnorePeers) > 0 {
			return append(flags, FlagIgnored), nil
		}
	}
	return flags, nil
}

// maxUnverified is how long a run may go on without a successful check of its isolation.
func (o Options) maxUnverified() time.Duration { return max(3*o.Recheck, 5*time.Second) }

// maxHeartbeatTimeout is the longest that a restore waits to learn that another host's pure is dead.
const maxHeartbeatTimeout = 15 * time.Second

// heartbeatTimeout is how long a worker may go without a heartbeat before it counts as dead.
func (o Options) heartbeatTimeout() time.Duration { return min(o.maxUnverified(), maxHeartbeatTimeout) }
