package bench

import (
	"errors"
	"slices"

	"pure.example/pure/internal/config"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// reasonUnresolved skips a record for a host that has no usable DNS answer.
const reasonUnresolved = "unresolved"

// Admit reads the records, applies the gates of plan to them, and gathers their hosts and plans. With
// willArm, it refuses a plan whose folder has changed since it was written.
func (s *Session) Admit(in record.Stream, run *record.Run, willArm bool) (err error) {
	s.records, err = record.NewSpool()
	if err != nil {
		return err
	}
	g := gate.New(gate.Options{Production: s.env.Config.Mode == config.ModeProduction}, run)
	var trails provenance.Index
	acknowledges := func(step record.Step) bool { return slices.Contains(step.Flags, gate.FlagAcknowledged) }
	allAcknowledged := true
	for r, err := range in {
		if err != nil {
			return err
		}
		if r.Skip != nil && r.Skip.By == StageApply {
			r.Skip = nil
		}
		if err := errors.Join(g.See(r), s.records.Add(r)); err != nil {
			return err
		}
		if gate.Unusable(r) != "" {
			continue
		}
		g.Use(r)
		steps, err := trails.Add(r.Trail)
		if err := errors.Join(err, s.addPlan(r, willArm)); err != nil {
			return err
		}
		allAcknowledged = allAcknowledged && slices.ContainsFunc(steps, acknowledges)
		s.addTargets(r)
	}
	// Stale evidence that the operator has accepted for a plan is accepted for its test too.
	g.AcknowledgeStale = allAcknowledged && len(s.targets) > 0 || s.env.Config.Plan.AcknowledgeStale
	if err := g.Check(); err != nil {
		return err
	}
	if len(s.targets) == 0 {
		return fault.Errorf("every record is skipped, so there is nothing to test").
			WithHint("The records' skip.detail says why")
	}
	verbose.Log("records admitted", "hosts", len(s.targets), "plans", len(s.Plans))
	return nil
}

// addPlan opens the folder of the record's plan, if it has one, and notes the record's hosts for it.
func (s *Session) addPlan(r *record.Record, willArm bool) error {
	if r.Plan == nil || r.Plan.Dir == "" {
		return nil
	}
	dir := r.Plan.Dir
	if !slices.ContainsFunc(s.Plans, func(f *plan.Folder) bool { return f.Dir == dir && f.ID == r.Plan.ID }) {
		folder, err := plan.Open(dir)
		if err == nil && willArm {
			folder, err = openUnchanged(dir, r.Plan.ID)
		}
		if err != nil {
			return err
		}
		dir = folder.Dir
		if s.planHosts[dir] == nil {
			s.Plans, s.planHosts[dir] = append(s.Plans, folder), map[string]bool{}
		}
	}
	for _, host := range r.Hosts() {
		s.planHosts[dir][host] = true
	}
	return nil
}

// addTargets adds the record's hosts, with their https ports, to those that DNS is asked for.
func (s *Session) addTargets(r *record.Record) {
	for _, host := range r.Hosts() {
		s.addTarget(host)
	}
	urls := []string{r.URL}
	for _, visit := range r.Visits() {
		for _, hop := range visit.Hops {
			urls = append(urls, hop.URL)
		}
	}
	for _, text := range slices.Compact(urls) {
		if u, err := normalize.Parse(text); err == nil {
			t := s.addTarget(u.Host)
			if u.Scheme == "https" && u.Port != "" && !slices.Contains(t.Ports, u.Port) {
				t.Ports = append(t.Ports, u.Port)
			}
		}
	}
}

// addTarget returns the target of a host, and adds it if it is new.
func (s *Session) addTarget(host string) *piepa.Target {
	i, ok := s.targetIndex[host]
	if !ok {
		i = len(s.targets)
		s.targetIndex[host], s.targets = i, append(s.targets, piepa.Target{Host: host})
	}
	return &s.targets[i]
}

// redirectHosts returns the hosts of a record's URL and redirects. A page still loads without its other hosts.
func redirectHosts(r *record.Record) []string {
	hosts := []string{r.Host}
	for _, visit := range r.Visits() {
		for _, hop := range visit.Hops {
			hosts = append(hosts, hop.Host)
		}
	}
	return hosts
}
