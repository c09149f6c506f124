package anonymity

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/pkg/normalize"
)

func TestDecide(t *testing.T) {
	for traffic, want := range map[Traffic]Decision{
		{Level: Query, Clients: 10}:                     Release,
		{Level: Origin, Clients: 10}:                    Release,
		{Level: Query, Clients: 9}:                      RollUp,
		{Level: Path, Clients: 9}:                       RollUp,
		{Level: Origin, Clients: 9}:                     Withhold,
		{Level: Path, Clients: 99, NamesClient: true}:   RollUp,
		{Level: Origin, Clients: 99, NamesClient: true}: Withhold,
		{Level: Path, Clients: 99, Forbidden: true}:     RollUp,
		{Level: Origin, Clients: 99, Forbidden: true}:   Withhold,
	} {
		if got := (Rule{MinClients: 10}).Decide(traffic); got != want {
			t.Errorf("%+v: got %d, want %d", traffic, got, want)
		}
	}
}

func TestParent(t *testing.T) {
	for _, c := range [][4]string{
		{"https://a.test/p?a=1", "https://a.test/p/?a=1", "https://a.test/p", "https://a.test/p/"},
		{"https://a.test/?a=/", "https://a.test/?a=/", "https://a.test/", "https://a.test/"},
		{"http://a:81/p/q", "http://a:81/p/q/", "http://a:81/", "http://a:81/"},
	} {
		if key, url := Parent(c[0], c[1]); key != c[2] || url != c[3] || LevelOf(key) <= LevelOf(c[0]) {
			t.Errorf("%s: got %s and %s", c[0], key, url)
		}
	}
}

func TestRefusalNamesTheCause(t *testing.T) {
	for clients, want := range map[int]string{9: "--min-clients 9", 10: "a list of your own"} {
		if got := (Rule{MinClients: 10}).Refusal(50, clients); !strings.Contains(got.Hint, want) {
			t.Errorf("%d clients: %v", clients, got)
		}
	}
}

func TestClientsAreCountedByDay(t *testing.T) {
	const limit, day = 5, 24 * 60 * 60
	visits := Visits{}
	for _, client := range []string{"ann", `CORP\Ann`, "ann@corp.test", "bob"} {
		visits.Add(NewVisit(day, HashClient([]byte(client))), limit)
	}
	visits.Add(NewVisit(2*day, HashClient([]byte("eve"))), limit)
	if got := visits.Busiest(); got != 2 {
		t.Errorf("got %d clients, want 2", got)
	}
	for i := range 2 * limit {
		visits.Merge(Visits{Few: []Visit{NewVisit(3*day, HashClient(fmt.Append(nil, "user", i)))}}, limit)
	}
	if got := visits.Busiest(); got != 2*limit {
		t.Errorf("got %d clients, want all of that day", got)
	}
}

func TestNamedIn(t *testing.T) {
	ids := new(Identities)
	visitors := Visits{Few: []Visit{NewVisit(1, HashClient([]byte("ann.lee")))}}
	ids.Add([]byte("ann.lee"), HashClient([]byte("ann.lee")))
	ids.Add([]byte("bing"), HashClient([]byte("bing")))
	for url, want := range map[string]bool{
		"https://a.test/Ann-Lee/cv": true, "https://ann-lee.pages.test/": true, "https://a.test/?u=bing": true,
		"https://a.test/joann/leeds": false, "https://bing.pages.test/": false,
	} {
		if u, err := normalize.Parse(url); err != nil || ids.NamedIn(u, visitors) != want {
			t.Errorf("%s: want %v (%v)", url, want, err)
		}
	}
}
