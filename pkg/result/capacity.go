package result

import (
	"fmt"
	"strings"
)

// The tests of pure capacity.
const (
	TestConnections = "connections"
	TestThroughput  = "throughput"
	TestMix         = "mix"
)

// The ids of the findings that only pure capacity has.
const (
	UndecryptedUnderLoad = "undecrypted-under-load"
	LimitNotReached      = "limit-not-reached"
	NoReference          = "no-reference"
)

// The paths that a load takes.
const (
	PathFirewall = "firewall"
	PathBypass   = "bypass" // through the firewall, undecrypted
	PathDirect   = "direct"
)

// What ends a search, and why a step is not valid.
const (
	EndedUndecrypted = "undecrypted"
	EndedDecrypted   = "decrypted" // on a path that did not decrypt at first
	EndedFailures    = "failures"
	EndedBacklog     = "backlog"
	EndedLatency     = "latency"
	EndedUnsteady    = "unsteady"
	EndedMaxRate     = "max-rate"
	EndedGenerator   = "generator"
	EndedTestBed     = "test-bed"
	EndedEarly       = "stopped"
)

var endings = map[string]string{
	EndedUndecrypted: "traffic passed undecrypted",
	EndedDecrypted:   "the path began to decrypt",
	EndedFailures:    "requests failed",
	EndedBacklog:     "connections queued up",
	EndedLatency:     "requests became slow",
	EndedUnsteady:    "the load was not carried steadily",
	EndedMaxRate:     "--max-rate was reached",
	EndedGenerator:   "the load generator was at its own limit",
	EndedTestBed:     "the test bed carries little more without the firewall",
	EndedEarly:       "the test stopped early",
}

// Ending puts what ended a search into words.
func Ending(endedBy string) string {
	if words, known := endings[endedBy]; known {
		return words
	}
	return endedBy
}

// Capacity is what pure capacity measured. A limit is present only if its test ran. Of several
// object sizes it is the highest.
type Capacity struct {
	Connections *Limit `json:"connections_per_second,omitzero"`
	Throughput  *Limit `json:"throughput_mbps,omitzero"`
	Mix         *Limit `json:"mix_per_second,omitzero"`

	Curves []Curve    `json:"curves"`
	Steps  []LoadStep `json:"steps"` // in the order in which they ran

	Decrypting  bool      `json:"decrypting"`  // the firewall's path was decrypted before the load
	Undecrypted int64     `json:"undecrypted"` // the connections on that path that then were not
	Shape       *MixShape `json:"mix_shape,omitzero"`

	Method      string   `json:"method"`
	StepSeconds float64  `json:"step_seconds"`
	Deviations  []string `json:"deviations"` // from RFC 9411
}

// Limit is the highest valid load of one test.
type Limit struct {
	Value   float64 `json:"value"`
	AtLeast bool    `json:"at_least"` // something else than the firewall ended the search
	EndedBy string  `json:"ended_by"`
}

// Curve is the search for one test and object size.
type Curve struct {
	Test        string `json:"test"`
	ObjectBytes int    `json:"object_bytes,omitzero"` // unless the sizes are mixed
	Firewall    Limit  `json:"firewall"`
	Referenced  bool   `json:"referenced"` // a run without the firewall carried clearly more

	Bypass *Limit `json:"bypass,omitzero"`
	// DecryptionCost is the percentage of Bypass that is lost. It is at least that if Bypass is, and
	// absent if Firewall is.
	DecryptionCost *float64 `json:"decryption_cost_percent,omitzero"`
}

// MixShape describes the traffic of the test mix.
type MixShape struct {
	Names       int                `json:"names"`
	MedianBytes int                `json:"median_bytes"`
	MeanBytes   int                `json:"mean_bytes"`
	Keys        map[string]float64 `json:"keys"`         // the share of the connections, by key type
	KeysAssumed float64            `json:"keys_assumed"` // the share whose records name no key of the site's own
}

// LoadStep is one steady load. The steps of one test, path and size make one curve.
type LoadStep struct {
	Test        string  `json:"test"`                  // connections, throughput or mix
	Path        string  `json:"path"`                  // firewall, bypass or direct
	ObjectBytes int     `json:"object_bytes,omitzero"` // unless the sizes are mixed
	Rate        float64 `json:"rate"`                  // the connections a second that were asked for
	Achieved    float64 `json:"achieved"`              // and those that ended well
	Mbps        float64 `json:"mbps"`
	DurationMS  Spread  `json:"duration_ms"` // of a request, with its handshake
	Valid       bool    `json:"valid"`
	Why         string  `json:"why,omitzero"` // it is not valid

	EndedBy      string  `json:"ended_by,omitzero"` // Why, in one word
	Connections  int64   `json:"connections"`       // that ended, well or not
	Failed       int64   `json:"failed"`
	Dropped      int64   `json:"dropped"`                // connections that were not started
	Undecrypted  int64   `json:"undecrypted"`            // on a path that decrypted at first
	GeneratorCPU float64 `json:"generator_cpu,omitzero"` // k6's share of this machine's cores
}

// Name returns the test with its object size.
func (c Curve) Name() string {
	switch {
	case c.Test == TestMix:
		return c.Test
	case c.ObjectBytes == 0:
		return c.Test + ", mixed sizes"
	}
	return fmt.Sprintf("%s, %g kB", c.Test, float64(c.ObjectBytes)/1000)
}

// Text returns a limit of a test, with its unit.
func (l Limit) Text(test string) string {
	if l.AtLeast && l.Value == 0 {
		return "not measured"
	}
	text := fmt.Sprintf("%g connections a second", l.Value)
	if test == TestThroughput {
		text = fmt.Sprintf("%g Mbit/s", l.Value)
	}
	if l.AtLeast {
		return "at least " + text
	}
	return text
}

// OnlyCapacity reports whether the result is of a load on our own server, and so rests on no URL.
func (r *Result) OnlyCapacity() bool {
	return r.Capacity != nil && len(r.Capacity.Steps) > 0 && r.Coverage.Wanted == 0
}

func (c *Capacity) headline() string {
	var parts []string
	if c.Connections != nil {
		parts = append(parts, c.Connections.Text(TestConnections))
	}
	if c.Throughput != nil {
		parts = append(parts, c.Throughput.Text(TestThroughput))
	}
	if c.Mix != nil {
		parts = append(parts, c.Mix.Text(TestMix)+" of the mix")
	}
	return "The firewall carries " + strings.Join(parts, ", and ") + "; it kept decrypting at each load that was tried."
}
