package pipe

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/verbose"
)

var errNoInput = fault.Errorf("no records in the input").
	WithHint("If this is a pipeline, the stage before this one failed or kept nothing: see its message")

// ErrEnough ends the walk over files when the stage wants no more.
var ErrEnough = errors.New("enough")

// Source is the records that a stage reads.
type Source struct {
	env   *env.Env
	run   *record.Run
	began time.Time
	read  atomic.Int64
	sizes []int64 // of the shards

	TakeResult func(io.Reader) error // if set, reads each file that is a result
	results    int
}

// NewSource returns the reader of a run's input.
func NewSource(e *env.Env, run *record.Run) *Source {
	return &Source{env: e, run: run, began: time.Now(), sizes: make([]int64, e.Shard.Count)}
}

// Records reads files, plans' folders or standard input. It leaves the flags for filtered and
// edited input on the run before the stream ends.
func (s *Source) Records(ctx context.Context, files []string) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		if err := s.each(ctx, files, yield); err != nil && !errors.Is(err, ErrEnough) {
			yield(nil, err)
		}
	}
}

func (s *Source) each(ctx context.Context, files []string, yield func(*record.Record, error) bool) error {
	if len(files) == 0 {
		if term.IsTerminal(s.env.Stdin) {
			return fault.Usagef("no input").WithHint("Name a file of records or URLs, or pipe them in")
		}
		files = []string{"-"}
	}
	reader := &record.Reader{Now: s.run.Now, Check: s.clean}
	scopes := ScopeCheck{Scope: s.run.Scope}
	var total int64
	take := func(r *record.Record) error {
		if err := scopes.Check(r); err != nil {
			return err
		}
		total++
		kind := s.env.Harm.Learn(r)
		if kind == harm.ChildAbuse {
			s.run.Count(harm.CountWithheld, 1)
			return nil
		}
		if s.inOwnShard(r) && !yield(r, nil) {
			return ErrEnough
		}
		return nil
	}
	for _, path := range files {
		var err error
		if plan.IsFolder(path) {
			err = s.readPlan(ctx, path, take)
		} else {
			_, err = s.readFiles(ctx, path, reader, take)
		}
		if err != nil {
			return err
		}
	}
	if total == 0 && s.results == 0 {
		return errNoInput
	}
	for _, flag := range reader.Flags() {
		s.run.Flag(flag)
	}
	return nil
}

// readFiles reads what path holds, and returns the digest of its last file.
func (s *Source) readFiles(
	ctx context.Context, path string, reader *record.Reader, take func(*record.Record) error,
) (digest string, err error) {
	err = input.Each([]string{path}, Stdin(ctx, s.env), func(f *input.File) error {
		hash := sha256.New()
		for r, err := range s.decode(ctx, reader, input.Text(io.TeeReader(f, hash))) {
			if err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
			if err := take(r); err != nil {
				return err
			}
		}
		digest = record.Digest(hash)
		verbose.Log("input", "file", f.Name, "digest", digest)
		s.run.AddInput(record.Input{Name: f.Name, Size: max(f.Size, 0), Digest: digest})
		return nil
	})
	return digest, err
}

// decode returns the records of one file. A result has none.
func (s *Source) decode(ctx context.Context, reader *record.Reader, text io.Reader) record.Stream {
	if s.TakeResult == nil {
		return reader.Read(ctx, text)
	}
	buffered := bufio.NewReaderSize(text, input.HeadSize)
	head, err := buffered.Peek(input.HeadSize)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return record.Fail(err)
	case !report.IsResult(head):
		return reader.Read(ctx, buffered)
	}
	s.results++
	return record.Then(record.Of(), func() error { return s.TakeResult(buffered) })
}

// readPlan gives a folder's records as plan wrote them to its output: with the folder's name,
// and with the plan's own trail entry, neither of which the folder's checksums can cover.
func (s *Source) readPlan(ctx context.Context, dir string, take func(*record.Record) error) error {
	folder, err := plan.Open(dir)
	if err != nil {
		return err
	}
	trails := map[record.Trail]record.Trail{}
	reader := &record.Reader{Now: s.run.Now, Check: s.clean}
	digest, err := s.readFiles(ctx, filepath.Join(dir, plan.FileRecords), reader, func(r *record.Record) (err error) {
		if r.Plan != nil {
			r.Plan.Dir = folder.Dir
		}
		if trails[r.Trail] == "" {
			trails[r.Trail], err = r.Trail.With(folder.Step())
			if err != nil {
				return err
			}
		}
		r.Trail = trails[r.Trail]
		return take(r)
	})
	if err == nil && digest != folder.Sums[plan.FileRecords] {
		s.run.Flag(record.FlagEdited)
	}
	return err
}

// clean applies the secrets rule, so that it holds for typed and edited lines too.
func (s *Source) clean(r *record.Record) error {
	u, err := normalize.Parse(r.URL)
	if err != nil {
		return err
	}
	if u, changed := s.env.Rules.Clean(u, r.FromBrowsing()); changed {
		r.SetURL(u)
		s.run.Count("cleaned of secrets", 1)
	}
	return nil
}
