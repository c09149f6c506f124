package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sort"
	"testing"
	"time"
)

func TestScheduleFollowsWeightsUnderTheCaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		o := Options{
			Rate:     float64(1 + random.IntN(50)),
			SiteRate: float64(1 + random.IntN(8)),
			Duration: time.Duration(1+random.IntN(40)) * time.Second,
		}
		picks := make([]*pick, 1+random.IntN(30))
		for i := range picks {
			site := fmt.Sprint("site", random.IntN(6))
			picks[i] = &pick{
				hits:     random.Int64N(1 << random.IntN(12)),
				sites:    []string{site},
				requests: []Request{{URL: fmt.Sprint(i), Host: site}},
			}
		}
		weigh(picks)
		o.Flatten = random.IntN(2) == 0
		load, targets, _ := schedule(o, picks)

		visits := map[string]float64{}
		for n := range load.Visits { // as the engines do
			slot := n * load.Stride % load.Visits
			request := targets[sort.Search(len(targets), func(i int) bool { return targets[i].until > slot })].requests[0]
			visits[request.URL]++
			visits[request.Host]++
		}
		for i, p := range picks {
			if got, want := visits[fmt.Sprint(i)], p.weight*float64(load.Visits); math.Abs(got-want) > 1.000001 {
				t.Fatalf("%+v: %g visits for a share of %g", load, got, want)
			}
			if got := visits[p.sites[0]]; got > o.SiteRate*o.Duration.Seconds() || load.Rate > o.Rate {
				t.Fatalf("%+v: a site got %g", load, got)
			}
		}
	}
}

func TestFlatteningReachesTheRateThatTheCapsAllow(t *testing.T) {
	for rate, want := range map[float64]float64{5: 5, 100: 6} {
		var picks []*pick
		for i, hits := range []int64{1000, 10, 1} {
			picks = append(picks, &pick{hits: hits, sites: []string{fmt.Sprint(i)}, requests: []Request{{}}})
		}
		weigh(picks)
		o := Options{Rate: rate, SiteRate: 2, Duration: 100 * time.Second, Flatten: true}
		if load, _, _ := schedule(o, picks); math.Abs(load.Rate-want) > 0.02 {
			t.Errorf("asked for %g, got %g", rate, load.Rate)
		}
	}
}

func TestWithoutOpensExactlyWhatIsAllowed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	addr := func(last int) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, byte(last)}) }
	some := func() (nets []netip.Prefix) {
		for range random.IntN(4) {
			nets = append(nets, netip.PrefixFrom(addr(random.IntN(256)), 24+random.IntN(9)).Masked())
		}
		return nets
	}
	holds := func(nets []netip.Prefix, a netip.Addr) bool {
		return slices.ContainsFunc(nets, func(p netip.Prefix) bool { return p.Contains(a) })
	}
	for range 300 {
		closed, open := some(), some()
		left := subtractNets(closed, open)
		for i := range 256 {
			if a := addr(i); holds(left, a) != (holds(closed, a) && !holds(open, a)) {
				t.Fatalf("%v without %v is %v: wrong at %v", closed, open, left, a)
			}
		}
	}
}
