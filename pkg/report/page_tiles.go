package report

import (
	"fmt"

	"pure.example/pure/pkg/result"
)

// tile is one headline figure of the first screen.
type tile struct {
	Name, Figure, Unit, Text, Anchor string
	Tone                             tone
	Meter                            *float64 // a share, in percent
}

// Tiles returns the figures that were measured.
func (c *content) Tiles() (tiles []tile) {
	res := c.Result
	if c.HasCoverage() {
		v := res.Coverage
		t := tile{
			Name: "Tested", Figure: result.Percent(v.Share), Unit: "of the input", Anchor: "coverage",
			Meter: new(percentOf(v.Share, 1)), Text: withCommas(v.Tested) + " of " + countedWithCommas(v.Wanted, "URL"),
		}
		if c.HasHits {
			t.Unit = "of the traffic"
		}
		tiles = append(tiles, t)
	}
	if d := c.AllDecrypted(); d.Hosts() > 0 {
		tiles = append(tiles, tile{
			Name: "Decrypted", Figure: d.Share(), Unit: "of the hosts", Anchor: "decryption", Meter: new(d.Percent(d.Active)),
			Text: withCommas(d.Active) + " of " + countedWithCommas(d.Hosts(), "TLS host"),
		})
	}
	if v := res.Changes; v != nil && v.Compared > 0 {
		t := tile{
			Name: "Got worse", Figure: withCommas(v.Regressions), Anchor: "changes", Tone: toneGood,
			Text: "of " + countedWithCommas(v.Compared, "URL") + " compared",
		}
		if v.Regressions > 0 {
			t.Tone = toneBad
		}
		tiles = append(tiles, t)
	}
	if g := res.Grade; g != nil {
		t := tile{Name: "Safety grade", Figure: plainWord(g.Safety), Anchor: "grade", Tone: toneOf(g.Safety)}
		t.Text = "from " + countedWithCommas(len(g.Cases), "case")
		if g.AtBest != "" {
			t.Text = "at best " + string(g.AtBest)
		}
		tiles = append(tiles, t)
	}
	return append(tiles, speedTiles(res)...)
}

func speedTiles(res *result.Result) (tiles []tile) {
	if k := res.Cost; k != nil && k.FirstByte != nil {
		tiles = append(tiles, tile{
			Name: "Delay to the first byte", Figure: signedFigure(k.FirstByte.Median), Unit: "ms", Anchor: "cost",
			Text: "median; " + intervalText(*k.FirstByte),
		})
	} else if l := res.Latency; l != nil {
		tiles = append(tiles, tile{
			Name: "Added delay", Figure: signedFigure(l.AddedMS.Median), Unit: "ms", Anchor: "delay",
			Text: "rough median, without load",
		})
	}
	if l := res.Load; l != nil {
		tiles = append(tiles, tile{
			Name: "Under load", Figure: withCommas(l.Failed), Unit: "failed", Anchor: "load",
			Text: fmt.Sprintf("of %s; %s not started", countedWithCommas(int(l.Requests), "request"), withCommas(l.Dropped)),
		})
	}
	for _, test := range capacityTests {
		if res.Capacity == nil || test.limit(res.Capacity) == nil {
			continue
		}
		limit := test.limit(res.Capacity)
		t := tile{Name: test.title, Figure: shortFigure(limit.Value), Unit: test.unit, Anchor: "capacity"}
		t.Text = "the firewall's limit"
		if limit.AtLeast && limit.Value == 0 {
			t.Figure, t.Unit, t.Text = "?", "", "not measured"
		} else if limit.AtLeast {
			t.Figure, t.Text = "≥ "+t.Figure, "its limit was not reached"
		}
		tiles = append(tiles, t)
	}
	return tiles
}
