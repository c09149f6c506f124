package exclusion

import (
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
)

func TestListIsSortedAndHoldsOnlyHostNames(t *testing.T) {
	list := List{}
	for _, host := range []string{"b.test", "", "a.test", "b.test", "*.test", "c.test\nd.test"} {
		list.Add(&record.Record{PVP: &record.PVP{Exclude: host}})
	}
	var out strings.Builder
	if err := list.Write(&out); err != nil || out.String() != "a.test\nb.test\n" {
		t.Errorf("%q, %v", out.String(), err)
	}
}
