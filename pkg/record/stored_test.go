package record

import (
	"bytes"
	"testing"
)

func TestBriefRecordsKeepTheirMembers(t *testing.T) {
	const tricky = `a]["hops":[\",\\,"trail":`
	visit := Visit{Title: tricky, Status: 200, Hops: []Hop{{URL: tricky, TLS: &TLS{Chain: []string{"]", tricky}}}, {}}}
	var line bytes.Buffer
	err := Encode(&line, &Record{URL: tricky, PVI: &PVI{Visit: visit}, PVP: &PVP{Visit: visit, Cause: "c"}, Trail: "[{}]"})
	seen := 0
	for r, readErr := range StoredBriefly(&line, "title", "status", "cause") {
		seen++
		if readErr != nil || r.URL != tricky || r.PVI.Title != tricky || r.PVP.Status != 200 || r.PVP.Cause != "c" ||
			len(r.PVI.Hops)+len(r.PVP.Hops)+len(r.Trail) > 0 {
			t.Errorf("%+v, %v", r, readErr)
		}
	}
	if err != nil || seen != 1 {
		t.Error(seen, err)
	}
}
