package lists

import (
	_ "embed"

	"pure.example/pure/pkg/record"
)

// The embedded list is not under the product's licence: see NOTICE.
//
//go:embed tranco-top.csv
var trancoCSV []byte

// Embedded returns the head of the Tranco list that pure carries. Its date is the last day of its 30-day window.
func Embedded() Top {
	return Top{record.List{Name: "tranco", ID: "4672X", Date: "2026-10-11"}, trancoCSV}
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
