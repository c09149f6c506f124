package env

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Output says where records go, and in what form.
type Output struct {
	Form        string // empty: a table on a terminal, else NDJSON
	Save        string
	DropSkipped bool
}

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
