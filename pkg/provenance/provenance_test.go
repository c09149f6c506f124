package provenance

import (
	"slices"
	"testing"

	"pure.example/pure/pkg/record"
)

func index(t *testing.T, trails ...[]record.Step) *Index {
	var x Index
	for _, steps := range trails {
		trail, _ := record.NewTrail(steps...)
		if got, err := x.Add(trail); err != nil || len(got) != len(steps) {
			t.Fatal(got, err)
		}
	}
	return &x
}

func TestOnlyTheLastRunOfAStageIsLatest(t *testing.T) {
	pvi, old, again := record.Step{Stage: "pvi", Snapshot: "a"}, record.Step{Stage: "pvp", Snapshot: "b"},
		record.Step{Stage: "pvp", Snapshot: "c"}
	x := index(t, []record.Step{pvi, old, again}, []record.Step{pvi, old, again}, []record.Step{pvi, {Stage: "catalog"}})
	checks, baselines := x.Latest("pvp"), x.Latest("pvi")
	if len(x.Steps()) != 4 || len(checks) != 1 || checks[0].Snapshot != "c" || checks[0].Records != 2 || checks[0].Merged {
		t.Errorf("%+v", checks)
	}
	if b := baselines[0]; b.Records != 3 || !b.Merged || !b.Unpicked {
		t.Errorf("%+v", b)
	}
	if index(t, []record.Step{old, {Stage: "plan"}}).Latest("pvp")[0].Unpicked {
		t.Error("a plan picks its records")
	}
	if _, err := x.Add(`[1]`); err == nil {
		t.Error("a broken trail was taken")
	}
}

func TestAnEmptyShardIsNotMissing(t *testing.T) {
	shard := func(i int) []record.Step {
		return []record.Step{
			{Stage: "pvp", Snapshot: string(rune('a' + i)), Shard: &record.Shard{Index: i, Sizes: []int64{2, 0, 5, 1}}},
		}
	}
	if got := MissingShards(index(t, shard(0), shard(3)).Runs()); !slices.Equal(got, []Shard{{"pvp", 2, 4, 5}}) {
		t.Errorf("%+v", got)
	}
	if got := MissingShards(index(t, shard(0), shard(2), shard(3)).Runs()); got != nil {
		t.Errorf("%+v", got)
	}
}
