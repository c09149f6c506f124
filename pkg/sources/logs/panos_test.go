package logs

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestSkippingFieldsIsLikeCuttingThem(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		line := make([]byte, 1+random.IntN(60))
		for i := range line {
			line[i] = ",,,,,,,,---aaaaaaaaaa\xac\""[random.IntN(23)]
		}
		most := random.IntN(12)
		got, skipped := skipFields(line, most)
		want := line
		for range skipped {
			_, want, _ = csvField(want)
		}
		if !bytes.Equal(got, want) || len(got) == 0 || skipped > most {
			t.Fatalf("%q less %d of %d fields: got %q, want %q", line, skipped, most, got, want)
		}
		all += skipped
	}
	if all == 0 {
		t.Error("no field was skipped")
	}
}
