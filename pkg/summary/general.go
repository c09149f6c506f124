package summary

import (
	"cmp"
	"fmt"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/result"
)

// GeneralWording words a finding about URLs from its id, its cause and its counts alone, so the words name
// no site. The title is empty for a finding of another kind.
func GeneralWording(f result.Finding) (title, remedy string) {
	_, known := wordings[f.ID]
	if f.URLs == 0 || !known && check.WordingOf(f.ID, f.Cause).Title == "" {
		return "", ""
	}
	what := result.Counted(f.URLs, "URL")
	if f.Clients > 1 {
		what += fmt.Sprintf(" that at least %d people use", f.Clients)
	}
	w := wordingOf(groupKey{id: f.ID, cause: f.Cause})
	return fmt.Sprintf(w.title, what), cmp.Or(w.remedy, cause.ByID(f.Cause).Remedy)
}
