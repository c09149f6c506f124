package capture

import (
	"slices"

	"github.com/miekg/dns"
	"golang.org/x/crypto/cryptobyte"

	"pure.example/pure/pkg/record"
)

// knownPublicNames are the public names of ECH (Encrypted Client Hello) providers, which hide the real SNI.
var knownPublicNames = []string{"cloudflare-ech.com", "cloudflare-esni.com"}

const (
	// sameConfig is how many hellos must name one config. A dummy's id is random, so four agree
	// once in 16 million times.
	sameConfig = 4
	// maxConfigs is more than a provider rotates through in a day.
	maxConfigs = 32
	maxNames   = 1 << 17
)

// echNames tells ECH public names from the real names that browsers send beside a dummy (GREASE) extension.
// No single hello shows which it is.
type echNames struct {
	names map[uint64]*nameUse
}

// nameUse is how ClientHellos used one server name.
type nameUse struct {
	visited  bool   // it is a real name: sent without ECH, or with more configs than a provider has
	lastKey  uint32 // of the last hello, so that its copies count once
	configs  []config
	anyHello bool
}

type config struct {
	id, hellos uint8
	published  bool // in DNS, with this name as its public name
}

func isKnownPublicName(name []byte) bool {
	return slices.ContainsFunc(knownPublicNames, func(known string) bool { return equalFold(name, known) })
}

// of returns the name's usage. Past maxNames that of a new name is not kept, so it is never marked.
func (c *echNames) of(name []byte) *nameUse {
	key := digest(name)
	u := c.names[key]
	if u != nil {
		return u
	}
	if c.names == nil {
		c.names = map[uint64]*nameUse{}
	}
	u = new(nameUse)
	if len(c.names) < maxNames || isKnownPublicName(name) {
		c.names[key] = u
	}
	return u
}

func (u *nameUse) config(id uint8) *config {
	i := slices.IndexFunc(u.configs, func(c config) bool { return c.id == id })
	if i < 0 {
		i, u.configs = len(u.configs), append(u.configs, config{id: id})
	}
	return &u.configs[i]
}

func (c *echNames) note(name []byte, h *hello) {
	const idAt, keyAt = 5, 8 // after the type and the cipher suite; after the key's length
	u := c.of(name)
	u.anyHello = true
	switch {
	case u.visited, h.ech == nil && h.cut:
	case len(h.ech) < keyAt+4:
		u.visited = true
	case isKnownPublicName(name), be32(h.ech[keyAt:]) == u.lastKey:
	default:
		u.lastKey = be32(h.ech[keyAt:])
		config := u.config(h.ech[idAt])
		config.hellos = min(config.hellos+1, sameConfig)
		if len(u.configs) > maxConfigs {
			u.visited, u.configs = true, nil
		}
	}
}

// learn reads the ECH configs in a DNS answer.
func (c *echNames) learn(answer []byte) {
	var m dns.Msg
	if m.Unpack(answer) != nil {
		return
	}
	for _, rr := range m.Answer {
		if https, ok := rr.(*dns.HTTPS); ok {
			for _, value := range https.Value {
				if ech, ok := value.(*dns.SVCBECHConfig); ok {
					c.learnConfigs(after(ech.ECH, 2))
				}
			}
		}
	}
}

func (c *echNames) learnConfigs(list cryptobyte.String) {
	var version uint16
	var id uint8
	var s, skipped, name cryptobyte.String
	for list.ReadUint16(&version) && list.ReadUint16LengthPrefixed(&s) {
		if version == 0xfe0d && s.ReadUint8(&id) && s.Skip(2) && s.ReadUint16LengthPrefixed(&skipped) &&
			s.ReadUint16LengthPrefixed(&skipped) && s.Skip(1) && s.ReadUint8LengthPrefixed(&name) {
			if u := c.of(name); !u.visited && len(u.configs) < maxConfigs {
				u.config(id).published = true
			}
		}
	}
}

// isPublicNameOnly reports whether every hello with this name used it as a cover.
func (c *echNames) isPublicNameOnly(name []byte) bool {
	u := c.names[digest(name)]
	if u == nil || u.visited || !u.anyHello {
		return false
	}
	used := false
	for _, config := range u.configs {
		if config.hellos > 0 && config.hellos < sameConfig && !config.published {
			return false
		}
		used = used || config.hellos > 0
	}
	return used || isKnownPublicName(name)
}

// Mark skips a record whose host was only ever an ECH cover name. That is known only once every
// source has been merged, so it is no part of a sighting.
func (r *Reader) Mark(rec *record.Record) {
	if rec.Evidence == record.EvidenceSNI && r.echNames.isPublicNameOnly([]byte(rec.Host)) &&
		!slices.ContainsFunc(rec.Sources, func(s record.Source) bool { return !s.Observed() }) {
		rec.SetSkip(record.StageDiscover, record.ReasonCover, "a cover name; the site is hidden")
	}
}
