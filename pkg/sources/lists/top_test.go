package lists

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

func ranked(text string, cut Cut) (string, error) {
	var got []string
	err := Top{Text: []byte(text)}.Emit(cut, &record.Run{}, func(batch []sources.Sighting) {
		for _, s := range batch {
			got = append(got, fmt.Sprint(s.Rank, " ", strings.ToLower(string(s.URL))))
		}
	})
	return strings.Join(got, ", "), err
}

var topLists = []string{
	"1,a.test\n2,www.b.test\n1000,c.test.br\n",
	"1,a.test\r\n2,www.b.test\r\n\r\n1000,c.test.br",
	"Top sites;\r\n;\r\nRank;Domain\r\n1;A.test;\r\n2;www.b.test;\r\n1.000;c.test.br;\r\n",
	"\"1\",\"a.test\"\r\"2\",\"www.b.test\"\r\"1,000\",\"c.test.br\"\r",
	"1.0\ta.test\n2.0\twww.b.test\n1000.0\tc.test.br\n",
	"# mine\n1, a.test\n2, www.b.test\n1000, c.test.br\n",
	"GlobalRank,TldRank,Domain,TLD,RefSubNets\n1,1,a.test,test,9\n2,2,www.b.test,test,8\n1000,1,c.test.br,br,7\n",
	"Rank,Links,Domain,Note\n1,\"510,309\",a.test,\"x;y\"\n2,9,www.b.test\n1E+03,9,c.test.br\n",
	"origin,rank\nhttps://a.test,1\nhttps://www.b.test,2\nhttps://c.test.br,1000\n",
}

func TestTopListsAsPeopleSaveThem(t *testing.T) {
	for _, text := range topLists {
		if got, err := ranked(text, Cut{}); got != "1 https://a.test, 2 https://www.b.test, 1000 https://c.test.br" ||
			err != nil || !SniffTop([]byte(text)) {
			t.Errorf("%q: %s, %v", text, got, err)
		}
	}
}

func TestCuts(t *testing.T) {
	for want, cut := range map[string]Cut{"2 https://www.b.test": {MinRank: 2, MaxRank: 999},
		"1000 https://c.test.br": {Suffixes: []string{".BR"}}} {
		if got, err := ranked(topLists[0], cut); got != want || err != nil {
			t.Errorf("%+v: %s, %v", cut, got, err)
		}
	}
}

func TestTrafficIsNoTopList(t *testing.T) {
	for _, text := range []string{
		"a.test\nb.test\n", "1. a.test\n2. b.test\n", "1,a.test,ann\n2,b.test,bob\n", "rank,domain,user\n1,a.test,ann\n",
		"5,10.1.1.1\n", "1,a.test/private\n",
		"<html><body>404</body></html>", "     12 a.test\n      7 b.test\n",
	} {
		if SniffTop([]byte(text)) {
			t.Errorf("%q passes for a top list", text)
		}
	}
}

const m365 = `[{"id":1,"serviceArea":"Exchange","urls":["a.test","*.a.test"],"tcpPorts":"80, 443"},
{"serviceArea":"Exchange","urls":["smtp.test"],"tcpPorts":"587,4430"},
{"urls":["crl.test"],"tcpPorts":"79-81"},{"ips":["192.0.2.0/24"]}]`

func TestMicrosoft365(t *testing.T) {
	if got, err := ranked(m365, Cut{}); got != "0 https://a.test, 0 http://crl.test" || err != nil ||
		NameOf([]byte(m365)) != "m365" {
		t.Errorf("%s, %v", got, err)
	}
}

func FuzzTop(f *testing.F) {
	for _, text := range append(topLists, m365) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ranked(text, Cut{}); err != nil && SniffTop([]byte(text)) && !isM365([]byte(text)) {
			t.Errorf("told as a top list, and then: %v", err)
		}
	})
}
