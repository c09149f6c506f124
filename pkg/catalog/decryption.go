package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/sources"
)

var causeNames = map[sources.Handshake]string{
	sources.MissingIntermediate: record.LogMissingIntermediate, sources.BadCertificate: record.LogBadCertificate,
	sources.ClientCertificate: record.LogClientCertificate, sources.NoCommonCipher: record.LogHandshake,
	sources.ShortOfResources: record.LogResources, sources.OtherFailure: record.LogOther,
}

// handshakes holds the failures in decryption logs. The successes are many, and are counted with their URLs.
type handshakes struct {
	recent [1 << 16]atomic.Uint32 // a cache of trusting that lets nearly every success skip the lock

	mu       sync.Mutex
	trusting map[uint32]bool     // the clients that accepted the firewall's certificate somewhere
	failed   map[string]failures // by origin
	firewall sources.Firewall
}

// failures counts failed handshakes.
type failures map[attempt]int64

type attempt struct {
	client uint32
	cause  sources.Handshake
}

func (h *handshakes) addSuccess(client uint32) {
	pair := h.recent[client>>17*2:]
	if pair[0].Load() == client || pair[1].Load() == client {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trusting[client] = true
	pair[1].Store(pair[0].Swap(client))
}

func (h *handshakes) addFailure(key string, client uint32, s *sources.Sighting) {
	origin := anonymity.OriginOf(key)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failed[origin] == nil {
		h.failed[strings.Clone(origin)] = failures{}
	}
	h.failed[origin][attempt{client, s.Handshake}] += int64(max(s.Hits, 1))
	h.firewall = max(h.firewall, s.Firewall)
}

// hostLog is all that the logs say of one host.
type hostLog struct {
	failures            failures
	decrypted, bypassed int64
	clients             int
	newest              int64
	first               *entry // its busiest; nil if the anonymity rule withholds the host
}

func hostOf(key string) string {
	u, _ := normalize.Parse(anonymity.OriginOf(key)) // a key is a parsed URL
	return u.Host
}

// byHost joins the failures with the released traffic, which comes by rank.
func (h *handshakes) byHost(entries []*entry) map[string]*hostLog {
	hosts, origins := map[string]*hostLog{}, map[string]*hostLog{}
	open := func(origin string) *hostLog {
		if origins[origin] == nil {
			host := hostOf(origin)
			hosts[host] = cmp.Or(hosts[host], &hostLog{})
			origins[origin] = hosts[host]
		}
		return origins[origin]
	}
	for origin, failed := range h.failed {
		log := open(origin)
		if log.failures == nil {
			log.failures = failed
			continue
		}
		for a, n := range failed {
			log.failures[a] += n
		}
	}
	for _, e := range entries {
		if e.marks&handshakeLogged == 0 || e.clients == 0 {
			continue
		}
		log := open(anonymity.OriginOf(e.key))
		log.first = cmp.Or(log.first, e)
		log.decrypted, log.bypassed = log.decrypted+e.decrypted, log.bypassed+e.bypassed
		log.clients, log.newest = max(log.clients, e.clients), max(log.newest, e.newest)
	}
	return hosts
}

// addDecryption gives each released host's busiest entry what the logs say of the host.
func (c *Catalog) addDecryption(entries []*entry, run *record.Run) {
	h := &c.handshakes
	hosts := h.byHost(entries)
	refused := judgeRefusals(hosts, h.trusting, c.rule.MinClients)
	pinned := 0
	for host, log := range hosts {
		if log.first == nil {
			continue
		}
		d := &record.Decryption{
			Decrypted: log.decrypted, Bypassed: log.bypassed, Vendor: h.firewall.String(),
			ClientsLackingCA: len(refused.lacking),
		}
		if log.newest > 0 {
			d.Last = time.Unix(log.newest, 0).UTC()
		}
		byCause := map[string]record.LogFailure{}
		for a, n := range log.failures {
			cause := cmp.Or(causeNames[a.cause], refused.causeOf(host, a.client))
			f := byCause[cause]
			byCause[cause] = record.LogFailure{Cause: cause, Count: f.Count + n, Clients: f.Clients + 1}
		}
		for _, cause := range slices.Sorted(maps.Keys(byCause)) {
			d.Failed = append(d.Failed, byCause[cause])
		}
		if refused.pinned[host] {
			pinned++
		}
		log.first.decryption = d
	}
	if pinned+len(refused.lacking) > 0 {
		run.Notef("the decryption log shows %s with a pinned app, and %s without the firewall's CA: see `pure report`",
			result.Counted(pinned, "host"), result.Counted(len(refused.lacking), "client"))
	}
}

// newerDecryption picks the section that a merge of records keeps.
func newerDecryption(a, b *record.Decryption) *record.Decryption {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	byCount := func(x, y record.LogFailure) int {
		return cmp.Or(cmp.Compare(x.Count, y.Count), x.Clients-y.Clients, cmp.Compare(x.Cause, y.Cause))
	}
	if cmp.Or(a.Last.Compare(b.Last), slices.CompareFunc(a.Failed, b.Failed, byCount),
		cmp.Compare(a.Decrypted, b.Decrypted), cmp.Compare(a.Bypassed, b.Bypassed),
		a.ClientsLackingCA-b.ClientsLackingCA) < 0 {
		return b
	}
	return a
}
