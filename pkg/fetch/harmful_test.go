package fetch

import (
	"testing"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

func TestOnlyTrafficIsSparedBelowAStandIn(t *testing.T) {
	n := start(t)
	c := client(t, n, netpath.Options{}, long)
	origin, _ := normalize.Parse(n.Origin.URL("a.test", "/"))
	c.Harm.AddStandIn(origin, harm.Threat)
	for _, browsed := range []bool{false, true} {
		res, err := c.Visit(t.Context(), Request{URL: n.Origin.URL("a.test", "/page"), Depth: DepthFetch, Opaque: browsed})
		if err != nil || (res.Failure == nil) != browsed {
			t.Errorf("from browsing %v: %+v, %v", browsed, res, err)
		}
	}
}

func TestBrowserLeavesNoTraceOfAForbiddenPage(t *testing.T) {
	n := start(t)
	c := client(t, n, netpath.Options{}, long)
	worst, _ := normalize.Parse(n.Origin.URL("worst.test", "/x"))
	c.Harm.Add(worst.Root(), harm.ChildAbuse)
	guard := c.NewBrowserGuard(&record.Record{URL: n.Origin.URL("a.test", "/")}, Request{})
	_, admitted := guard.Admit(t.Context(), "GET", worst, true)
	res, err := guard.Result(t.Context(), record.Browser{}, new(record.Run))
	if admitted || err != nil || len(res.Hops)+len(res.Browser.Hosts) > 0 || res.Failure.Kind != record.KindUnsafe {
		t.Errorf("admitted %v: %+v, %v", admitted, res, err)
	}
}
