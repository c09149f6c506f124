package plan

import (
	"fmt"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Coverage says how much of the observed traffic in its input a plan stands for. A bare origin
// often means that the log showed only a host, so those are counted apart from pages.
type Coverage struct {
	Pages   Share `json:"pages"`
	Origins Share `json:"origins"`
}

// Share is the planned part of some observed requests.
type Share struct {
	URLs     int64 `json:"urls"`
	Hits     int64 `json:"hits"`
	Observed int64 `json:"observed"` // the hits of all URLs in the input, skipped ones too
}

func (c *Coverage) shareOf(r *record.Record) *Share {
	if strings.Count(r.Key, "/") == len("///") && strings.HasSuffix(r.Key, "/") {
		return &c.Origins
	}
	return &c.Pages
}

func (c *Coverage) observe(r *record.Record) {
	if r.Observed() {
		c.shareOf(r).Observed += r.Hits
	}
}

func (c *Coverage) plan(r *record.Record) {
	share := c.shareOf(r)
	share.URLs++
	if r.Observed() {
		share.Hits += r.Hits
	}
}

// percent rounds down, so that 100% means all.
func (s Share) percent() string {
	if s.Observed == 0 {
		return "none observed"
	}
	return fmt.Sprintf("%d%%", s.Hits*100/s.Observed)
}

func (c Coverage) String() string {
	all := Share{c.Pages.URLs + c.Origins.URLs, c.Pages.Hits + c.Origins.Hits, c.Pages.Observed + c.Origins.Observed}
	these, stand, come := fmt.Sprintf("these %d URLs", all.URLs), "stand", "come"
	if all.URLs == 1 {
		these, stand, come = "this URL", "stands", "comes"
	}
	if all.Observed == 0 {
		return fmt.Sprintf("%s %s from no observed traffic", these, come)
	}
	return fmt.Sprintf("%s %s for %s of observed requests (%s: %s; %s: %s)", these, stand, all.percent(),
		result.Counted(c.Pages.URLs, "page"), c.Pages.percent(), result.Counted(c.Origins.URLs, "bare origin"),
		c.Origins.percent())
}
