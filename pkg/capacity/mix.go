package capacity

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

const (
	maxNames    = 40_000 // what fits a ConfigMap
	sizeClasses = 100
	sizeStride  = 37 // coprime to sizeClasses, so that large objects do not follow each other
	assumedKey  = "rsa2048"
)

// Mix gathers the shape of the observed traffic. No name or URL of it goes into the load.
type Mix struct {
	hosts map[string]*observedHost
	sizes map[int]float64 // hits by size
	hits  float64
}

type observedHost struct {
	key  string // empty where it is unknown
	hits float64
}

// Add takes in a record, if its baseline got an answer over TLS.
func (m *Mix) Add(r *record.Record) {
	v := r.Baseline()
	if v == nil || v.Status == 0 || v.LastHop().TLS == nil {
		return
	}
	if m.hosts == nil {
		m.hosts, m.sizes = map[string]*observedHost{}, map[int]float64{}
	}
	hop, hits, size := v.LastHop(), float64(max(r.Hits, 1)), v.Size
	if v.Content != nil {
		size = max(size, v.Content.Length)
	}
	host := cmp.Or(m.hosts[hop.Host], &observedHost{})
	host.key, host.hits = cmp.Or(host.key, keyOf(hop.TLS)), host.hits+hits
	m.hosts[hop.Host] = host
	m.sizes[int(min(max(size, 0), origin.MaxBody))] += hits
	m.hits += hits
}

// keyOf returns the type of a site's own key, if the handshake shows one that the origin has.
func keyOf(t *record.TLS) string {
	if t.Decrypt != record.ModeActive && slices.Contains(origin.KeyTypes, t.KeyType) {
		return t.KeyType
	}
	return ""
}

// traffic returns the load that has the mix's shape.
func (m *Mix) traffic() (traffic, *result.MixShape, error) {
	if m == nil || len(m.sizes) == 0 || len(m.sizes) == 1 && m.sizes[0] > 0 {
		return traffic{}, nil, fault.Usagef("the mix needs records of https sites whose baseline fetched a body").
			WithHint("Put the URLs through pure pvi, and give its output")
	}
	hosts := slices.SortedFunc(maps.Values(m.hosts), func(a, b *observedHost) int {
		return cmp.Or(cmp.Compare(b.hits, a.hits), strings.Compare(a.key, b.key))
	})
	hosts = hosts[:min(len(hosts), maxNames)]
	var total, sum float64
	for _, host := range hosts {
		total += host.hits
	}
	t := traffic{test: result.TestMix, requests: 1}
	shape := &result.MixShape{Names: len(hosts), Keys: map[string]float64{}}
	for _, host := range hosts {
		key := cmp.Or(host.key, assumedKey)
		sum += host.hits
		t.names = append(t.names, name{key, sum / total})
		shape.Keys[key] += host.hits
		if host.key == "" {
			shape.KeysAssumed += host.hits
		}
	}
	shape.KeysAssumed = stats.Round(shape.KeysAssumed/total, 4)
	for key, hits := range shape.Keys {
		shape.Keys[key] = stats.Round(hits/total, 4)
	}
	classes := m.classes()
	var bytes float64
	for i, size := range classes {
		t.sizes = append(t.sizes, int(math.Round(classes[i*sizeStride%sizeClasses])))
		bytes += size
	}
	shape.MedianBytes, shape.MeanBytes = int(math.Round(classes[sizeClasses/2])), int(math.Round(bytes/sizeClasses))
	return t, shape, nil
}

// classes returns the mean size of each hundredth of the hits. Percentiles would lose the bytes of the
// few largest objects.
func (m *Mix) classes() (classes [sizeClasses]float64) {
	var from float64
	for _, size := range slices.Sorted(maps.Keys(m.sizes)) {
		to := from + m.sizes[size]/m.hits*sizeClasses
		for i := int(from); i < sizeClasses && float64(i) < to; i++ {
			classes[i] += float64(size) * (min(to, float64(i+1)) - max(from, float64(i)))
		}
		from = to
	}
	return classes
}
