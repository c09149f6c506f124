package pipe

import (
	"hash/crc32"
	"slices"

	"pure.example/pure/pkg/record"
)

// inOwnShard counts a record and reports whether it falls to this shard. Shards are cut by site, so
// that connection reuse and the limits for a host hold across them.
func (s *Source) inOwnShard(r *record.Record) bool {
	if shard := s.env.Shard; shard.Count > 0 {
		i := int(crc32.ChecksumIEEE([]byte(r.Site)) % uint32(shard.Count))
		s.sizes[i]++
		if i != shard.Index {
			return false
		}
	}
	s.read.Add(1)
	return true
}

func (s *Source) shard() *record.Shard {
	if s.env.Shard.Count == 0 {
		return nil
	}
	return &record.Shard{Index: s.env.Shard.Index, Sizes: slices.Clone(s.sizes)}
}
