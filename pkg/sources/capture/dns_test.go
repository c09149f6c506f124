package capture

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/miekg/dns"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func TestQuestions(t *testing.T) {
	f := client(53)
	var frames [][]byte
	for i, q := range []struct {
		name       string
		recordType uint16
		code       int
	}{
		{"A.test", dns.TypeA, 0}, {"b.test", dns.TypeAAAA, dns.RcodeServerFailure}, {"c.test", dns.TypeHTTPS, 0},
		{"typo.test", dns.TypeA, dns.RcodeNameError}, {"mx.test", dns.TypeMX, 0}, {"wpad", dns.TypeA, 0},
		{"_dns.a.test", dns.TypeHTTPS, 0}, {"ipv4only.ARPA", dns.TypeA, 0}, {`a\.b.test`, dns.TypeA, 0}, {"a/b.test",
			dns.TypeA, 0},
	} {
		question := lab.Question(uint16(i), q.name, q.recordType)
		frames = append(frames, f.UDP(question), f.UDP(question), f.Back().UDP(lab.Answer(question, q.code)))
	}
	late := lab.Question(77, "late.test", dns.TypeA)
	frames = append(frames, f.Back().UDP(lab.Answer(late, dns.RcodeNameError)), f.UDP(late), client(5353).UDP(late),
		f.UDP(lab.Question(78, "unanswered.test", dns.TypeA)), f.UDP(late[:20]))
	r := read(
		frames...).want(t, "dns https://a.test/", "dns https://b.test/", "dns https://c.test/",
		"dns https://unanswered.test/")
	r.counts(t, map[string]int64{counterNames[noSuchName]: 2, counterNames[badDNS]: 1})
	if !r.last.SchemeGuessed {
		t.Error("a question shows no scheme")
	}
}

// echVisits returns one connection under the cover name for each config id.
func echVisits(cover string, ids ...byte) (frames [][]byte) {
	for i, id := range ids {
		hello := lab.CoveredHello(cover, id)
		frames = append(frames, connection(lab.NewFlow(fmt.Sprint("10.0.0.2:", 40000+i), "192.0.2.1:443"), hello)...)
	}
	return frames
}

func published(id byte, cover string) []byte {
	return client(53).Back().UDP(lab.Answer(lab.Question(1, "hidden.test", dns.TypeHTTPS), 0,
		"hidden.test. HTTPS 1 . ech="+base64.StdEncoding.EncodeToString(lab.ECHConfigs(id, cover))))
}

func TestCoverNames(t *testing.T) {
	const known, cover = "cloudflare-ech.com", "cover.test"
	var everyID []byte
	for i := range 256 * sameConfig {
		everyID = append(everyID, byte(i))
	}
	for name, c := range map[string]struct {
		host   string
		frames [][]byte
		want   bool
	}{
		"a known name": {known, echVisits(known, 1), true},
		"also visited": {known, append(echVisits(known, 1), connection(client(443),
			lab.ClientHello(known))...), false},
		"one config":             {cover, echVisits(cover, 7, 7, 7, 7), true},
		"rotated":                {cover, echVisits(cover, 7, 7, 7, 7, 8, 8, 8, 8), true},
		"published":              {cover, append(echVisits(cover, 7), published(7, cover)), true},
		"published, but a dummy": {cover, append(echVisits(cover, 9), published(7, cover)), false},
		"only published":         {cover, [][]byte{published(7, cover)}, false},
		"too few to tell":        {cover, echVisits(cover, 7, 7), false},
		"dummies":                {cover, echVisits(cover, 3, 200, 41, 3, 97), false},
		"many dummies":           {cover, echVisits(cover, everyID...), false},
		"and a dummy":            {cover, echVisits(cover, 7, 7, 7, 7, 99), false},
		"and a CONNECT": {cover, append(echVisits(cover, 7, 7, 7, 7), connection(client(3128),
			"CONNECT cover.test:443 HTTP/1.1\r\n\r\n")...), false},
	} {
		if r := read(c.frames...); r.marked(c.host) != c.want || r.hits["sni https://hidden.test/"] > 0 {
			t.Errorf("%s: marked %v, with %v", name, !c.want, r.hits)
		}
	}
	r, threat := read(echVisits(known, 1)...), &record.Skip{Reason: record.ReasonUnsafe}
	for _, rec := range []record.Record{
		{Evidence: record.EvidenceURL}, {Evidence: record.EvidenceSNI, Skip: threat},
		{Evidence: record.EvidenceSNI, Sources: []record.Source{record.SourcePcap, record.SourceManual}},
	} {
		rec.Host = known
		r.reader.Mark(&rec)
		if rec.Skip != nil && rec.Skip != threat {
			t.Errorf("marked %+v", rec)
		}
	}
}
