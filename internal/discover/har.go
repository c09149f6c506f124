package discover

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/filter"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sanitize"
	"pure.example/pure/pkg/sources"
	"pure.example/pure/pkg/verbose"
)

// FlagRecording marks records that come from one person's browsing, to which no count of clients applies.
const FlagRecording = "one-person-recording"

// maxHeldHAR is the most that is held in memory of a HAR that cannot be read twice.
const maxHeldHAR = 512 << 20

// SanitizeHAR stores a clean copy of a HAR, writes it to out if that is set, and writes its URLs as records.
func SanitizeHAR(ctx context.Context, e *env.Env, file, out, level string) error {
	level = strings.ToLower(level)
	if !slices.Contains(sanitize.Levels, level) {
		return fault.Usagef("no level is called %q", level).
			WithHint("Use one of %s", strings.Join(sanitize.Levels, ", "))
	}
	if file == "-" && term.IsTerminal(e.Stdin) || out == "-" || out != "" && out == e.Output.Save {
		return fault.Usagef("name the HAR, and with --out a file of its own for the clean copy").
			WithHint("Standard output and --save take the records")
	}
	ranked, err := newRanking(e, filter.Filter{})
	if err == nil && out != "" {
		err = platform.CanReplace(out)
	}
	if err != nil {
		return err
	}
	h, err := newCleanHAR(sanitize.Level(level))
	if err != nil {
		return err
	}
	defer h.Close()
	return pipe.Run(ctx, e, pipe.Job{
		Name: record.StageSanitizeHAR, Produces: true,
		Stage: func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
			source := &harFile{path: file, stdin: pipe.Stdin(ctx, e), twice: h.level != sanitize.Aggressive}
			if err := sanitizeInto(ctx, e, h, source.read, ranked.Add, run); err != nil {
				return record.Fail(fmt.Errorf("%s: %w", input.Name(file), err))
			}
			run.AddInput(source.input)
			run.Notef("the clean HAR (%s) is stored as %s", level, term.ShortID(h.Digest()))
			return ranked.records(ctx, run)
		},
		Items:  func(step record.Step) []store.Item { return []store.Item{h.item(step)} },
		Detail: h.detail,
		Stored: func(*store.Entry) error {
			content, err := h.Open()
			if err != nil || out == "" {
				return err
			}
			return platform.ReplaceFile(out, func(w io.Writer) error {
				_, err := io.Copy(w, content)
				return err
			})
		},
	})
}

// cleanHAR holds the clean version of a HAR. The original is never spooled.
type cleanHAR struct {
	*record.Spool
	level sanitize.Level
}

func newCleanHAR(level sanitize.Level) (cleanHAR, error) {
	spool, err := record.NewSpool()
	return cleanHAR{spool, level}, err
}

func (h cleanHAR) item(step record.Step) store.Item {
	step.Snapshot, step.Of = h.Digest(), 0
	about := map[string]string{"level": string(h.level)}
	return store.Item{Content: h.Spool, Snapshot: store.Snapshot{Step: step, Kind: store.KindFile, About: about}}
}

func (h cleanHAR) detail() []byte {
	text, _ := json.Marshal(map[string]string{"level": string(h.level), "clean_har": h.Digest()}, json.Deterministic(true))
	return text
}

func sanitizeInto(ctx context.Context, e *env.Env, h cleanHAR, read func(func(io.Reader) error) error,
	emit sources.Emit, run *record.Run,
) error {
	run.Flag(FlagRecording)
	verbose.Log("cleaning HAR", "har_level", h.level)
	return sanitize.Job{Level: h.level, Rules: e.Rules, Read: read, Found: func(r sanitize.Request) {
		s := sources.Sighting{
			URL: []byte(r.URL), At: r.At.Unix(), Source: record.SourceHAR, Evidence: record.EvidenceURL,
			Method: sources.MethodOther,
		}
		if r.Get {
			s.Method = sources.MethodGet
		}
		emit([]sources.Sighting{s})
	}}.Clean(ctx, h, run)
}

// readHAR reads a HAR for discover. It cleans at the aggressive level, and stores and audits like sanitize-har.
func readHAR(ctx context.Context, d *discovery, r io.Reader) error {
	h, err := newCleanHAR(sanitize.Aggressive)
	if err != nil {
		return err
	}
	defer h.Close()
	readOnce := func(fn func(io.Reader) error) error { return fn(r) }
	if err := sanitizeInto(ctx, d.env, h, readOnce, d.Add, d.run); err != nil {
		return err
	}
	if d.Explain {
		return nil
	}
	entry := d.env.NewEntry("store-har")
	entry.Output, entry.Detail = h.Digest(), h.detail()
	step := record.Step{Stage: record.StageSanitizeHAR, At: entry.At, Scope: entry.Scope, Flags: []string{FlagRecording}}
	return d.env.Store.Put(entry, h.item(step))
}

// harFile reads the one HAR in a file, an archive or standard input, as often as it is asked to.
type harFile struct {
	path  string
	stdin io.Reader
	twice bool

	held  []byte
	input record.Input
}

func (f *harFile) read(fn func(io.Reader) error) error {
	paths, stdin, err := f.source()
	if err != nil {
		return err
	}
	found := 0
	err = input.Each(paths, stdin, func(member *input.File) error {
		// An archive of Playwright's has the bodies beside the HAR.
		name := member.Name
		if name != f.path && name != input.Stdin && !strings.HasSuffix(strings.ToLower(name), ".har") {
			return nil
		}
		found++
		if found > 1 {
			return fault.Errorf("it holds several HAR files").WithHint("Give one at a time")
		}
		seen := &fingerprint{hash: sha256.New()}
		if err := fn(io.TeeReader(member, seen)); err != nil {
			return err
		}
		before := f.input.Digest
		f.input = seen.input(member)
		if before != "" && before != f.input.Digest {
			return fault.Errorf("it changed while it was being read").WithHint("Wait until the export has ended")
		}
		return nil
	})
	if err == nil && found == 0 {
		return fault.Errorf("it holds no file whose name ends in .har").
			WithHint("Unpack it, and name the HAR itself")
	}
	return err
}

// source holds a pipe's content in memory where it must be read twice.
func (f *harFile) source() (paths []string, stdin io.Reader, err error) {
	info, statErr := os.Stat(f.path)
	if !f.twice || f.path != "-" && (statErr != nil || info.Mode().IsRegular() || info.IsDir()) {
		return []string{f.path}, f.stdin, nil
	}
	if f.held == nil {
		r := f.stdin
		if f.path != "-" {
			pipe, err := os.Open(f.path)
			if err != nil {
				return nil, nil, err
			}
			defer pipe.Close()
			r = pipe
		}
		f.held, err = io.ReadAll(input.NewItemLimitReader(r, maxHeldHAR, "at this level a HAR from a pipe",
			"Name a file instead"))
	}
	return nil, bytes.NewReader(f.held), err
}
