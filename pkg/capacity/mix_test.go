package capacity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
)

func visited(host string, hits, size int64, tls record.TLS) *record.Record {
	visit := record.Visit{Status: 200, Size: size, Hops: []record.Hop{{Host: host, TLS: &tls}}}
	return &record.Record{Hits: hits, PVI: &record.PVI{Visit: visit}}
}

func TestTheMixWeighsByHitsAndTrustsOnlyASitesOwnKey(t *testing.T) {
	var m Mix
	m.Add(&record.Record{Hits: 1000})
	if _, _, err := m.traffic(); err == nil {
		t.Error("a record without a baseline gave a mix")
	}
	m.Add(visited("a.test", 40, 1000, record.TLS{KeyType: "p256"}))
	m.Add(visited("a.test", 20, 1000, record.TLS{KeyType: "p256"}))
	m.Add(visited("b.test", 30, 1000, record.TLS{KeyType: "p384", Decrypt: record.ModeActive}))
	cut := visited("c.test", 10, 1<<20, record.TLS{KeyType: "rsa4096"})
	cut.PVI.Content = &record.Content{Length: 5_001_000}
	m.Add(cut)
	_, shape, err := m.traffic()
	if got := fmt.Sprint(shape, err); got != "&{3 1000 501000 map[p256:0.6 rsa2048:0.3 rsa4096:0.1] 0.3} <nil>" {
		t.Error(got)
	}
}

func TestALargeMixKeepsItsBytesAndFitsAConfigMap(t *testing.T) {
	var m Mix
	var bytes, hits int64
	random := rand.New(rand.NewPCG(3, 4))
	for i := range maxNames + 5000 {
		n, size := 1+random.Int64N(50), int64(math.Exp(9+2*random.NormFloat64()))
		m.Add(visited(fmt.Sprint("private", i, ".test"), n, size, record.TLS{}))
		bytes, hits = bytes+n*size, hits+n
	}
	traffic, shape, err := m.traffic()
	if err != nil || math.Abs(float64(int64(shape.MeanBytes)-bytes/hits)) > 1 || shape.Names != maxNames {
		t.Fatalf("%+v, want a mean of %d: %v", shape, bytes/hits, err)
	}
	files, err := (&Load{Sizes: traffic.sizes, names: traffic.names}).Files()
	if all := fmt.Sprint(files); err != nil || len(all) > 1<<20 || strings.Contains(all, "private") {
		t.Errorf("the files have %d bytes: %v", len(all), err)
	}
}
