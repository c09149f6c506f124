package report

import (
	"fmt"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
)

// side is one fact of a URL's two visits.
type side struct {
	Name, Direct, Firewall string
	Differs                bool
}

var sideFacts = []struct {
	name   string
	varies bool // a difference is usual, and is not marked
	text   func(*record.Visit) string
}{
	{"Answer", false, answerText},
	{"Page title", false, func(v *record.Visit) string { return v.Title }},
	{"Ends at", false, func(v *record.Visit) string {
		if len(v.Hops) > 1 {
			return v.FinalURL
		}
		return ""
	}},
	{"Protocol", false, func(v *record.Visit) string { return v.Protocol }},
	{"TLS", false, func(v *record.Visit) string { return v.LastTLS().Version }},
	{"Key exchange", false, func(v *record.Visit) string { return v.LastTLS().KeyExchange }},
	{"Signed by", true, func(v *record.Visit) string { return v.LastTLS().Issuer }},
	{"Size", true, func(v *record.Visit) string {
		if v.Size == 0 {
			return ""
		}
		return withCommas(v.Size) + " bytes"
	}},
	{"Time", true, func(v *record.Visit) string {
		if v.MS == 0 {
			return ""
		}
		return shortFigure(v.MS) + " ms"
	}},
}

func answerText(v *record.Visit) string {
	switch {
	case v.Failure != nil:
		return fetch.Describe(v)
	case v.Status == 0:
		return ""
	case v.Page.Kind != "":
		return fmt.Sprintf("HTTP %d, %s (%s)", v.Status, v.Page.Kind, v.Page.Name)
	}
	return fmt.Sprint("HTTP ", v.Status)
}

// sidesOf returns the facts that either visit of a record has.
func sidesOf(r *record.Record) (sides []side) {
	if r.PVP == nil {
		return nil
	}
	direct := r.Baseline()
	for _, fact := range sideFacts {
		s := side{Name: fact.name, Firewall: fact.text(&r.PVP.Visit)}
		if direct != nil {
			s.Direct = fact.text(direct)
			s.Differs = !fact.varies && s.Direct != s.Firewall && s.Direct != ""
		}
		if s.Direct+s.Firewall != "" {
			sides = append(sides, s)
		}
	}
	if r.PVP.Decrypt != "" {
		sides = append(sides, side{Name: "Decryption", Firewall: plainWord(r.PVP.Decrypt)})
	}
	return sides
}
