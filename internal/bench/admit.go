package bench

import (
	"errors"
	"slices"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// reasonUnresolved skips a record for a host that has no usable DNS answer.
const reasonUnresolved = "unresolved"

// vetted is what has passed the gates.
type vetted struct {
	targets []piepa.Target
	folders []*plan.Folder
	hostsOf map[string]map[string]bool // by folder
	records *record.Spool              // all of the input, for as long as the stage runs

	arms  bool           // so each folder must be as plan wrote it
	index map[string]int // of targets
}

// admit spools the input, and applies the gates of plan to it.
func admit(e *env.Env, in record.Stream, run *record.Run, spool *record.Spool, arms bool) (*vetted, error) {
	v := &vetted{hostsOf: map[string]map[string]bool{}, index: map[string]int{}, records: spool, arms: arms}
	g := gate.New(gate.Options{Production: e.Config.Mode == config.ModeProduction}, run)
	trails := map[record.Trail]bool{}
	for r, err := range in {
		if err != nil {
			return nil, err
		}
		if r.Skip != nil && r.Skip.By == StageApply {
			r.Skip = nil
		}
		if err := errors.Join(g.See(r), spool.Add(r)); err != nil {
			return nil, err
		}
		if gate.Unusable(r) != "" {
			continue
		}
		g.Use(r)
		trails[r.Trail] = true
		if err := v.add(r); err != nil {
			return nil, err
		}
	}
	// What the operator has accepted for a plan holds for its test.
	g.AcknowledgeStale = len(trails) > 0
	for trail := range trails {
		steps, _ := trail.Steps() // the gate has read them
		g.AcknowledgeStale = g.AcknowledgeStale && slices.ContainsFunc(steps, func(s record.Step) bool { return slices.Contains(s.Flags, gate.FlagAcknowledged) })
	}
	g.AcknowledgeStale = g.AcknowledgeStale || e.Config.Plan.AcknowledgeStale
	if err := g.Check(); err != nil {
		return nil, err
	}
	if len(v.targets) == 0 {
		return nil, fault.Errorf("every record is skipped, so there is nothing to test").
			WithHint("The records' skip.detail says why")
	}
	return v, nil
}

func (v *vetted) add(r *record.Record) error {
	var planned map[string]bool
	if r.Plan != nil && r.Plan.Dir != "" {
		if !slices.ContainsFunc(v.folders, func(f *plan.Folder) bool { return f.Dir == r.Plan.Dir && f.ID == r.Plan.ID }) {
			folder, err := plan.Open(r.Plan.Dir)
			if err == nil && v.arms {
				folder, err = openWhole(r.Plan.Dir, r.Plan.ID)
			}
			if err != nil {
				return err
			}
			r.Plan.Dir = folder.Dir
			if v.hostsOf[folder.Dir] == nil {
				v.folders, v.hostsOf[folder.Dir] = append(v.folders, folder), map[string]bool{}
			}
		}
		planned = v.hostsOf[r.Plan.Dir]
	}
	for _, host := range r.Hosts() {
		if v.target(host); planned != nil {
			planned[host] = true
		}
	}
	urls := []string{r.URL}
	for _, visit := range r.Visits() {
		for _, hop := range visit.Hops {
			urls = append(urls, hop.URL)
		}
	}
	for _, text := range slices.Compact(urls) {
		if u, err := normalize.Parse(text); err == nil {
			if t := v.target(u.Host); u.Scheme == "https" && u.Port != "" && !slices.Contains(t.Ports, u.Port) {
				t.Ports = append(t.Ports, u.Port)
			}
		}
	}
	return nil
}

// chain returns the hosts of a record's redirects. A page can do without its other hosts.
func chain(r *record.Record) []string {
	hosts := []string{r.Host}
	for _, visit := range r.Visits() {
		for _, hop := range visit.Hops {
			hosts = append(hosts, hop.Host)
		}
	}
	return hosts
}

func (v *vetted) target(host string) *piepa.Target {
	i, ok := v.index[host]
	if !ok {
		i, v.index[host], v.targets = len(v.targets), len(v.targets), append(v.targets, piepa.Target{Host: host})
	}
	return &v.targets[i]
}
