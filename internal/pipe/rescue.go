package pipe

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// leastRoom holds the compressed records of about 100,000 URLs.
const leastRoom = 4 << 20

// CheckRoom fails if a folder that a stage's result must pass through is full. A live stage calls it before
// it starts to listen.
func CheckRoom(e *env.Env) error {
	places := [][2]string{{os.TempDir(), "point TMPDIR elsewhere"}, {e.Store.Dir, "give another --state"}}
	if info, err := os.Stat(e.Output.Save); e.Output.Save != "" && (err != nil || info.Mode().IsRegular()) {
		places = append(places, [2]string{filepath.Dir(e.Output.Save), "give another --save"})
	}
	for _, place := range places {
		if err := platform.CheckRoom(place[0], leastRoom); err != nil {
			return fault.Errorf("%s has no room for %d MiB, so nothing was started: %w", place[0], leastRoom>>20, err).
				WithHint("Free some space, or %s", place[1])
		}
	}
	return nil
}

// keepingLive passes the records on. Of a live stage it keeps them all, even if the reader fails and stops.
func (h *Held) keepingLive(records record.Stream) record.Stream {
	if h.job.Live == nil {
		return records
	}
	return func(yield func(*record.Record, error) bool) {
		wanted := true
		for r, err := range records {
			live := err == nil && h.job.Live()
			if live {
				h.heard = append(h.heard, r)
			}
			wanted = wanted && yield(r, err)
			if !wanted && !live {
				return
			}
		}
	}
}

// rescue writes the records of a live stage that could not be stored to the first place with room, and
// names it in the stage's error.
func (h *Held) rescue(cause error) error {
	if len(h.heard) == 0 {
		return cause
	}
	name := fmt.Sprintf("pure-rescued-%s-%d.ndjson", h.run.Now.Format("20060102-150405"), os.Getpid())
	var paths []string
	if save := h.out.Save; save != "" && h.out.Form == FormNDJSON {
		paths = append(paths, save)
	} else if save != "" {
		paths = append(paths, filepath.Join(filepath.Dir(save), name))
	}
	paths = append(paths, filepath.Join(h.env.Store.Dir, name), name, filepath.Join(os.TempDir(), name))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			continue
		}
		if platform.ReplaceFile(path, h.writeHeard) == nil {
			return errors.Join(cause,
				fmt.Errorf("the %d records were rescued; to store them: pure discover %s", len(h.heard), path))
		}
	}
	err := h.writeHeard(h.env.Stdout)
	if err == nil {
		return errors.Join(cause, fmt.Errorf("the %d records were rescued to standard output", len(h.heard)))
	}
	return errors.Join(cause, errors.New("no place had room to rescue the records"))
}

func (h *Held) writeHeard(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	var line bytes.Buffer
	for _, r := range h.heard {
		line.Reset()
		if err := record.Encode(&line, r); err != nil {
			return err
		}
		_, _ = buffered.Write(line.Bytes()) // Flush reports it
	}
	return buffered.Flush()
}
