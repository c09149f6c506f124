package stage

import (
	"context"
	"fmt"
	"io"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/exclusion"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/result"
)

const maxListBytes = 16 << 20

func readExclusionList(e *env.Env, file string) (patterns []exclusion.Pattern, err error) {
	err = input.Each([]string{file}, e.Stdin, func(f *input.File) error {
		text, err := io.ReadAll(io.LimitReader(input.Text(f), maxListBytes+1))
		if err != nil {
			return err
		}
		if len(text) > maxListBytes {
			return fault.Errorf("%s is %w of %d MiB for a list", f.Name, input.ErrLimit, maxListBytes>>20)
		}
		more, err := exclusion.ReadList(string(text))
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		patterns = append(patterns, more...)
		return nil
	})
	return patterns, err
}

// reviewExclusions holds an existing list against observed traffic.
func reviewExclusions(ctx context.Context, e *env.Env, files []string, list string) error {
	patterns, err := readExclusionList(e, list)
	if err != nil {
		return err
	}
	var traffic exclusion.Traffic
	for r, err := range pipe.NewSource(e, e.NewRun()).Records(ctx, files) {
		if err != nil {
			return pipe.OrInterrupted(ctx, err)
		}
		traffic.Add(r)
	}
	if traffic.Requests == 0 {
		return fault.Errorf("no record counts any HTTPS request").
			WithHint("Give this command the output of pure discover on your traffic")
	}
	rows, share := traffic.Review(patterns)
	header := []string{"entry", "hosts", "needed", "requests", "share", "notes"}
	err = pipe.List(e, pipe.Each(rows), header, func(r exclusion.Reviewed) []string {
		notes := strings.Join(r.Notes, ", ")
		if r.Repeats != "" {
			notes += " (see " + r.Repeats + ")"
		}
		return []string{
			r.Entry, fmt.Sprint(r.Hosts), fmt.Sprint(r.Needed), fmt.Sprint(r.Requests),
			fmt.Sprintf("%.1f%%", 100*r.Share), notes,
		}
	})
	if err != nil {
		return err
	}
	e.Sayf("exclusions: the list leaves %.1f%% of %s uninspected\n"+
		"Before you remove an entry: a probe that works does not prove that a pinned app would, and a host with "+
		"few clients is withheld, so its entry shows as unused.",
		100*share, result.Counted(traffic.Requests, "HTTPS request"))
	return nil
}
