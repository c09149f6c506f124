package record

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestIndexedSpoolGivesRecordsInAnyOrder(t *testing.T) {
	var s IndexedSpool
	defer s.Close()
	random := rand.New(rand.NewPCG(1, 2))
	var positions []Position
	var urls []string
	for i := 0; s.written == 0 || len(s.tail) == 0; i++ { // until some are in the file, and some in memory
		url := fmt.Sprint("https://a.test/", random.Uint64(), strings.Repeat("x", random.IntN(2)*70_000))
		p, err := s.Add(&Record{URL: url, Key: fmt.Sprint(random.Perm(200)), Rank: i})
		if err != nil {
			t.Fatal(err)
		}
		positions, urls = append(positions, p), append(urls, url)
	}
	slices.Reverse(positions)
	slices.Reverse(urls)
	var got []string
	err := Each(Stored(s.Lines(positions)), func(r *Record) error {
		got = append(got, r.URL)
		return nil
	})
	first, getErr := s.Get(positions[len(positions)-1])
	if err != nil || getErr != nil || !slices.Equal(got, urls) || first.URL != urls[len(urls)-1] {
		t.Errorf("%d of %d records: %v, %v", len(got), len(urls), err, getErr)
	}
}
