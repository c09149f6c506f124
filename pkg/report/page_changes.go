package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// changeGroup is the URLs that changed in one way, for one cause.
type changeGroup struct {
	card
	changeKey
	rows []int32
}

type changeKey struct {
	change                  record.Change
	regression, lostBlock   bool
	findingID, findingCause string // of the finding that the change gave, if it gave one
}

// changeWordings has a title with a %s for the URLs, and what to do if the change is for the worse.
var changeWordings = map[record.Change]check.Wording{
	record.ChangeBlocked:     {Title: "The firewall now blocks %s."},
	record.ChangeBroken:      {Title: "The firewall now breaks %s."},
	record.ChangeUnreachable: {Title: "No answer comes any more for %s."},
	record.ChangeAllowed: {
		Title: "The fault has gone for %s.", Remedy: "an expect rule wants it stopped: restore the firewall's rule",
	},
	record.ChangeBypassed: {
		Title: "Decryption stopped for %s.",
		Remedy: "check the firewall's decryption policy, its CA and its licence; " +
			"if the change is meant, add an expect rule with decrypt: bypass",
	},
	record.ChangeDecrypted: {
		Title: "Decryption began for %s.", Remedy: "an expect rule wants it left alone: restore the exclusion",
	},
	record.ChangeSlower: {
		Title: "The firewall adds more delay for %s.", Remedy: "look at the firewall's load, and measure it with pure cost",
	},
	record.ChangeDowngraded: {Title: "Weaker protocols than before are used for %s."},
	record.ChangeFinding:    {Title: "A check that passed now fails for %s."},
	record.ChangeGone:       {Title: "This run did not test %s of the earlier one."},
}

var lostBlockWording = check.Wording{
	Title:  "The firewall no longer blocks %s.",
	Remedy: "if the block is still wanted, restore its rule, and add an expect rule so that its loss fails the test",
}

func keyOfChange(r *record.Record) changeKey {
	d := r.Diff
	key := changeKey{change: d.Change, regression: d.Regression}
	switch d.Change {
	case record.ChangeAllowed:
		key.lostBlock = d.From == string(record.OutcomeBlocked)
	case record.ChangeBlocked, record.ChangeBroken, record.ChangeUnreachable:
		key.findingID, key.findingCause = d.To, r.PVP.Cause
	case record.ChangeFinding:
		key.findingID = d.To
		for _, f := range findingsOf(r) {
			if f.ID == d.To {
				key.findingCause = cmp.Or(key.findingCause, f.Cause)
			}
		}
	case record.ChangeDowngraded:
		key.findingID = "downgrade"
		was := strings.Fields(d.From)
		gained := slices.DeleteFunc(strings.Fields(d.To), func(name string) bool { return slices.Contains(was, name) })
		key.findingCause = strings.Join(gained, " ")
	default:
	}
	return key
}

// AddChange takes in a change of the comparison, after the record of its URL.
func (p *Page) AddChange(r *record.Record) {
	key := keyOfChange(r)
	i := slices.IndexFunc(p.changes, func(g *changeGroup) bool { return g.changeKey == key })
	if i < 0 {
		i, p.changes = len(p.changes), append(p.changes, &changeGroup{changeKey: key, card: card{Examples: &examples{}}})
	}
	g := p.changes[i]
	g.URLs, g.Clients = g.URLs+1, max(g.Clients, r.Clients)
	g.Examples.add(r, example{Before: plainState(key.change, r.Diff.From), After: plainState(key.change, r.Diff.To)})
	if row, ok := p.table.number(r.Key); ok {
		g.rows = append(g.rows, row)
	}
}

// changeGroups words and ranks the groups: the regressions first, then by the URLs and people affected.
func (p *Page) changeGroups() []*changeGroup {
	groups := p.changes
	for _, g := range groups {
		g.describe(p.Comparison.Compared)
		g.Reproduce = g.Examples.Reproduce
		if g.change == record.ChangeGone {
			g.Examples.Sides = nil // they would be the earlier run's
		}
		if len(g.rows) == g.URLs {
			g.Link = tableLink("change", g.Label)
		}
	}
	slices.SortStableFunc(groups, func(a, b *changeGroup) int {
		return cmp.Or(a.severity.Compare(b.severity), cmp.Compare(b.URLs, a.URLs), cmp.Compare(b.Clients, a.Clients))
	})
	for i, g := range groups {
		g.Anchor, g.Open = fmt.Sprint("change-", i+1), i == 0
	}
	return groups
}

// plainState rewords the first word of a state, such as "bypass on a.test".
func plainState(change record.Change, state string) string {
	if change == record.ChangeDowngraded {
		return strings.Replace("lost "+state, "lost none", "no downgrade", 1)
	}
	first, _, _ := strings.Cut(state, " ")
	return plainWord(first) + state[len(first):]
}

// describe words a group from its key and its counts alone.
func (g *changeGroup) describe(compared int) {
	w := changeWordings[g.change]
	g.Label = Label(result.Finding{ID: string(g.change), Cause: g.findingCause})
	g.severity, g.Badge = result.SeverityNote, "Changed"
	if g.change == record.ChangeFinding || g.change == record.ChangeBroken {
		g.Label = string(g.change) + ": " + Label(result.Finding{ID: g.findingID, Cause: g.findingCause})
	}
	if g.lostBlock {
		w, g.Label, g.severity, g.Badge = lostBlockWording, "no longer blocked", result.SeverityWarn, "Review"
	}
	if g.regression {
		g.Label, g.severity, g.Badge = g.Label+", worse", result.SeverityFail, "Worse"
	}
	what := countedWithCommas(g.URLs, "URL")
	if g.change != record.ChangeGone && g.URLs > 1 && 2*g.URLs >= compared {
		what = fmt.Sprintf("%s of the %s compared", withCommas(g.URLs), countedWithCommas(compared, "URL"))
	}
	g.Label, g.Title = record.Escape(g.Label), fmt.Sprintf(cmp.Or(w.Title, "Something changed for %s."), what)
	g.Tone = toneOf(g.severity)
	if g.severity != result.SeverityNote {
		g.Remedy = cmp.Or(w.Remedy, check.WordingOf(g.findingID, g.findingCause).Remedy, cause.ByID(g.findingCause).Remedy,
			diff.RegressionRemedy)
	}
}

// Card returns the group as the page shows it.
func (g *changeGroup) Card() card { return g.card }
