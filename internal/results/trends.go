package results

import (
	"cmp"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// commandCheck looks at a few URLs, so its results belong to no trend.
const commandCheck = "check"

// placeInHistory dates the findings of res, and returns the firewall's stored results up to it.
// res was made from these runs of pvp and these files.
func placeInHistory(
	e *env.Env, all []stored, res *result.Result, runs []record.Step, files []record.Input,
) ([]result.Line, error) {
	var own []stored
	for _, s := range all {
		if slices.ContainsFunc(files, func(in record.Input) bool { return in.Digest == s.Result }) ||
			slices.ContainsFunc(runs, func(run record.Step) bool { return run.Snapshot == s.records() }) {
			own = append(own, s)
		}
	}
	ended := cmp.Or(res.Subject.Ended, res.Subject.Began, e.Now())
	if len(own) == 0 { // it was measured elsewhere, so it stands after the results that are not newer
		elsewhere := stored{Line: res.Line()}
		elsewhere.At, elsewhere.Command, elsewhere.snap.Seq = ended, res.Command(), ^uint64(0)
		own = append(own, elsewhere)
	}
	for _, run := range own {
		if err := dateFindings(e, res, run, all); err != nil {
			return nil, err
		}
	}
	newest := own[len(own)-1]
	return linesOf(slices.DeleteFunc(slices.Clone(all), func(s stored) bool {
		later := s.At.After(ended) && s.At.After(newest.At)
		return later || s.Command == commandCheck ||
			!slices.ContainsFunc(own, func(run stored) bool { return run.Firewall == s.Firewall })
	})), nil
}

// earlierRuns returns the runs of the same command on the same firewall before run. One that tested nothing
// shows neither that a finding stood nor that it had gone.
func earlierRuns(all []stored, run stored) []stored {
	return slices.DeleteFunc(slices.Clone(all), func(s stored) bool {
		return s.snap.Seq >= run.snap.Seq || s.At.After(run.At) || s.Command != run.Command ||
			s.Command == commandCheck || s.Firewall != run.Firewall || s.Tested == 0 && s.Wanted > 0
	})
}

// dateFindings dates those findings of res that come from run.
func dateFindings(e *env.Env, res *result.Result, run stored, all []stored) error {
	earlier, previous := earlierRuns(all, run), new(result.Result)
	if len(earlier) > 0 {
		var err error
		previous, err = earlier[len(earlier)-1].read(e)
		if err != nil {
			return err
		}
	}
	lines := linesOf(earlier)
	for i := range res.Findings {
		if f := &res.Findings[i]; slices.Contains(run.Findings, f.Key()) {
			f.Date(run.At, lines, previous.Findings)
		}
	}
	return nil
}
