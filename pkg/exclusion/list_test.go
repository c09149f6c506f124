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

func TestThePlainListHoldsNoThreat(t *testing.T) {
	list, needs := List{}, &Needs{}
	for _, r := range []*record.Record{
		{Host: "sound.test", PVP: &record.PVP{Exclude: "sound.test"}},
		{Host: "bad.test", PVP: &record.PVP{Exclude: "bad.test"}},
		{Host: "bad.test", Category: "threat"},
	} {
		list.Add(r)
		needs.Add(r)
	}
	if leftOut := list.HoldBack(needs); len(list) != 1 || !list["sound.test"] || leftOut["bad.test"] != heldThreat {
		t.Errorf("the list is %v, without %v", list, leftOut)
	}
}
