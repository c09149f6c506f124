package catalog

import (
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

const (
	// A client lacks the CA if it refuses so many sites, or so many hosts.
	manySites, manyHosts = 5, 20

	// A pinned app has one in pinnedShare of its host's clients. Fewer may be stray errors.
	pinnedShare = 20

	// Failures gather on a host if one in gatherShare of those who refuse it refuses little else.
	gatherShare = 5

	leastPinnedClients = 3
)

// refusals says why clients refuse the firewall's certificate.
type refusals struct {
	pinned  map[string]bool
	lacking map[uint32]bool
}

func (r refusals) causeOf(host string, client uint32) string {
	switch {
	case r.lacking[client]:
		return record.LogClientLacksCA
	case r.pinned[host]:
		return record.LogPinned
	}
	return record.LogClientRefused
}

// judgeRefusals tells pinned apps from clients without the CA. Each hides the other: a phone with several such
// apps refuses many hosts, and devices without the CA all refuse the popular hosts. So it takes two rounds.
func judgeRefusals(hosts map[string]*hostLog, trusting map[uint32]bool, minClients int) refusals {
	least := max(minClients, leastPinnedClients)
	refusers := map[string][]uint32{}
	for host, log := range hosts {
		for a := range log.failures {
			if a.cause == sources.ClientRefused {
				refusers[host] = append(refusers[host], a.client)
			}
		}
	}
	pinnedHosts := func(lacking map[uint32]bool) map[string]bool {
		pinned := map[string]bool{}
		for host, clients := range refusers {
			var sound, succeeding int
			for _, client := range clients {
				if !lacking[client] {
					sound++
				}
				if !lacking[client] && trusting[client] {
					succeeding++
				}
			}
			log := hosts[host]
			many := func(n int) bool { return n >= least && n*pinnedShare >= log.clients }
			pinned[host] = many(succeeding) || log.decrypted == 0 && many(sound) && sound*gatherShare >= len(clients)
		}
		return pinned
	}
	explained := pinnedHosts(refusingMany(refusers, nil))
	for host, clients := range refusers {
		succeeding := 0
		for _, client := range clients {
			if trusting[client] {
				succeeding++
			}
		}
		// Most of its clients refuse this host though they have the CA, however many others they refuse.
		explained[host] = explained[host] || succeeding >= least && 2*succeeding > max(hosts[host].clients, len(clients))
	}
	lacking := refusingMany(refusers, explained)
	return refusals{pinnedHosts(lacking), lacking}
}

// refusingMany returns the clients that refuse many hosts besides the explained ones.
func refusingMany(refusers map[string][]uint32, explained map[string]bool) map[uint32]bool {
	type refusal struct {
		client uint32
		site   string
	}
	seen, sites, hosts, many := map[refusal]bool{}, map[uint32]int{}, map[uint32]int{}, map[uint32]bool{}
	for host, clients := range refusers {
		if explained[host] {
			continue
		}
		site := normalize.Site(host)
		for _, client := range clients {
			if many[client] {
				continue
			}
			if !seen[refusal{client, site}] {
				seen[refusal{client, site}] = true
				sites[client]++
			}
			hosts[client]++
			if sites[client] >= manySites || hosts[client] >= manyHosts {
				many[client] = true
			}
		}
	}
	return many
}
