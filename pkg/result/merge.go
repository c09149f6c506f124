package result

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Merge adds another result to r, and concludes r again. Results of the same check count once.
func (r *Result) Merge(other *Result) {
	sameCheck := r.Subject.Firewall == other.Subject.Firewall && r.Subject.Began.Equal(other.Subject.Began) &&
		reflect.DeepEqual(r.Coverage, other.Coverage)
	if !sameCheck {
		r.Coverage.add(other.Coverage)
		r.Decryption.Active += other.Decryption.Active
		r.Decryption.Bypass += other.Decryption.Bypass
		r.Decryption.Other += other.Decryption.Other
	}
	r.Subject.extend(other.Subject)
	r.Latency, r.Changes = cmp.Or(r.Latency, other.Latency), cmp.Or(r.Changes, other.Changes)
	r.Load, r.Watch = cmp.Or(r.Load, other.Load), cmp.Or(r.Watch, other.Watch)
	r.Cost, r.Capacity = cmp.Or(r.Cost, other.Cost), cmp.Or(r.Capacity, other.Capacity)
	if other.Capacity != nil && other.Capacity.Undecrypted > r.Capacity.Undecrypted {
		r.Capacity = other.Capacity // the section must not deny the finding
	}
	r.Grade = worseGrade(r.Grade, other.Grade)
	for _, f := range other.Findings {
		same := func(known Finding) bool {
			return known.ID == f.ID && known.Severity == f.Severity && known.Title == f.Title &&
				known.Evidence == f.Evidence
		}
		if !slices.ContainsFunc(r.Findings, same) {
			r.Findings = append(r.Findings, f)
		}
	}
	r.Conclude()
}

func (c *Coverage) add(other Coverage) {
	if wanted := c.Wanted + other.Wanted; wanted > 0 {
		c.Share = FloorShare((c.Share*float64(c.Wanted) + other.Share*float64(other.Wanted)) / float64(wanted))
	}
	c.Wanted, c.Tested, c.Expected = c.Wanted+other.Wanted, c.Tested+other.Tested, c.Expected+other.Expected
	c.Pages, c.PagesHTMLOnly = c.Pages+other.Pages, c.PagesHTMLOnly+other.PagesHTMLOnly
	c.PartsWithheld += other.PartsWithheld
	c.Untested, c.Withheld = sum(c.Untested, other.Untested), sum(c.Withheld, other.Withheld)
}

func sum(a, b map[string]int) map[string]int {
	total := map[string]int{}
	maps.Copy(total, a)
	for name, n := range b {
		total[name] += n
	}
	return total
}

// extend widens the subject's time to cover another's, and names its firewall too.
func (s *Subject) extend(other Subject) {
	join := func(a, b string) string {
		if a == "" || b == "" || strings.Contains(", "+a+", ", ", "+b+", ") {
			return cmp.Or(a, b)
		}
		return a + ", " + b
	}
	s.Firewall, s.CA = join(s.Firewall, other.Firewall), join(s.CA, other.CA)
	if s.Began.IsZero() || !other.Began.IsZero() && other.Began.Before(s.Began) {
		s.Began = other.Began
	}
	if other.Ended.After(s.Ended) {
		s.Ended = other.Ended
	}
}

// FloorShare rounds a share down to four decimals, so that 1 means all.
func FloorShare(share float64) float64 { return math.Floor(share*1e4+1e-6) / 1e4 }
