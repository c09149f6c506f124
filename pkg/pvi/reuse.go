package pvi

import (
	"net/http"
	"slices"
	"time"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
)

// reusable returns the newer of a record's own and its stored baseline, if that can stand for a visit.
func (s *stage) reusable(r *record.Record, own *record.PVI) (*record.PVI, error) {
	if s.MaxAge == 0 {
		return nil, nil
	}
	p, err := s.Earlier.find(r.URL)
	if own != nil && (p == nil || own.At.After(p.At)) {
		p = own
	}
	if err != nil || p == nil || !s.isCurrent(r, p, s.run.Now.Sub(p.At)) {
		return nil, err
	}
	return p, nil
}

// isCurrent reports whether a baseline can replace a visit. A failure never can: it may have passed,
// or be the fault of that run's settings.
func (s *stage) isCurrent(r *record.Record, p *record.PVI, age time.Duration) bool {
	return age >= 0 && age <= s.MaxAge && p.Scope == s.run.Scope && p.Path == s.Client.Path.String() &&
		len(p.Hops) > 0 && p.Hops[0].URL == r.URL && p.Failure == nil &&
		p.Status != http.StatusTooManyRequests && (p.Status < http.StatusInternalServerError || p.Page.BotDefence()) &&
		slices.Index(depths, p.Depth) >= slices.Index(depths, s.request.Depth) &&
		(s.Depth != DepthBrowser || len(p.Refused) > 0 || !refusedAsBot(r, &p.Visit)) &&
		!check.Lacks(s.checkTools(r, nil), r, &p.Visit) && s.Client.MayReuse(&p.Visit, s.run)
}
