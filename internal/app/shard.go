package app

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strconv"
	"strings"

	"pure.example/pure/pkg/record"
)

const maxShards = 1024

// Shard is the part of its input that a stage takes. The zero Shard takes all.
type Shard struct {
	Index, Count int
}

// Set parses I/N, or N with the index of a Kubernetes Indexed Job.
func (s *Shard) Set(text string) error {
	index, count, ok := strings.Cut(text, "/")
	if !ok || index == "" {
		index, count = os.Getenv("JOB_COMPLETION_INDEX"), strings.TrimPrefix(text, "/")
		if index == "" {
			return errors.New("there is no JOB_COMPLETION_INDEX to take the index from: write I/N, such as 0/3")
		}
	}
	i, errIndex := strconv.Atoi(index)
	n, errCount := strconv.Atoi(count)
	if errIndex != nil || errCount != nil || i < 0 || i >= n || n > maxShards {
		return fmt.Errorf("write I/N, with I from 0 to N-1 and N at most %d", maxShards)
	}
	*s = Shard{Index: i, Count: n}
	return nil
}

func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the flag's value in help.
func (*Shard) Type() string { return "I/N" }

// mine counts a record and reports whether it falls to this shard. Shards are cut by site, so
// that connection reuse and the limits for a host hold across them.
func (s *source) mine(r *record.Record) bool {
	if shard := s.app.Shard; shard.Count > 0 {
		i := int(crc32.ChecksumIEEE([]byte(r.Site)) % uint32(shard.Count))
		if s.sizes[i]++; i != shard.Index {
			return false
		}
	}
	s.read.Add(1)
	return true
}

func (s *source) shard() *record.Shard {
	if s.app.Shard.Count == 0 {
		return nil
	}
	return &record.Shard{Index: s.app.Shard.Index, Sizes: slices.Clone(s.sizes)}
}
