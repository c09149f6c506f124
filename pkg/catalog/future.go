package catalog

import (
	"math"
	"time"

	"pure.example/pure/pkg/record"
)

// MaxAhead is how far a date may lie ahead and still be used. Logs in local time are less than a day ahead.
const MaxAhead = 24 * time.Hour

// CountFuture counts the dates that lie further ahead. One such date would be a URL's as_of for ever.
const CountFuture = "dates in the future, not used"

// horizon returns the latest time that may be used.
func (c *Catalog) horizon() int64 {
	if c.Clock == nil {
		return math.MaxInt64
	}
	return c.Clock().Add(MaxAhead).Unix()
}

// CountFuture adds dates that the caller has removed from its records.
func (c *Catalog) CountFuture(n int64) { c.future.Add(n) }

// dateOf returns a list's date, or zero.
func dateOf(list *record.List) int64 {
	if list == nil {
		return 0
	}
	date, err := time.Parse(time.DateOnly, list.Date)
	if err != nil {
		return 0
	}
	return date.Unix()
}

func (c *Catalog) reportFuture(run *record.Run) {
	if n := c.future.Load(); n > 0 {
		run.Count(CountFuture, n)
		run.Notef("warning: dates over a day ahead do not count for as_of; check the clocks of the source and this machine")
	}
}
