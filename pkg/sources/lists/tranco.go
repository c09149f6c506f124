package lists

import (
	_ "embed"
	"strings"

	"pure.example/pure/pkg/record"
)

// The embedded list is not under the product's licence: see NOTICE.
//
//go:embed tranco-top.csv
var trancoCSV []byte

// EmbeddedVersion is the embedded list's id and date. scripts/refresh-list writes it with the list.
//
//go:embed tranco-top.id
var EmbeddedVersion string

// Embedded returns the head of the Tranco list that pure carries. Its date is the last day of its 30-day window.
func Embedded() Top {
	id, date, _ := strings.Cut(strings.TrimSpace(EmbeddedVersion), " ")
	return Top{record.List{Name: "tranco", ID: id, Date: date}, trancoCSV}
}

func trancoNotice(l record.List) string {
	notice := "The Tranco list. "
	if l.ID != "" {
		notice = "Tranco list " + l.ID + " of " + l.Date + ", https://tranco-list.eu/list/" + l.ID + ". "
	}
	return notice + `Le Pochat, Van Goethem, Tajalizadehkhoob, Korczyński and Joosen, ` +
		`"Tranco: A Research-Oriented Top Sites Ranking Hardened Against Manipulation", ` +
		`NDSS 2019, https://doi.org/10.14722/ndss.2019.23386. ` +
		"One of its inputs is for non-commercial use only (CC BY-NC 4.0)."
}
