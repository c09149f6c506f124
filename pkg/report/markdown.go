package report

import (
	"fmt"
	"io"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Markdown writes the result for a ticket or a pull request.
func Markdown(w io.Writer, res *result.Result) error {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s: %s\n\n", strings.ToUpper(string(res.Verdict)), prose(res.Headline))
	list := func(facts []Fact) {
		for _, fact := range facts {
			fmt.Fprintf(&b, "- %s: %s\n", fact.Name, prose(fact.Text))
		}
	}
	list(Facts(res))
	for _, f := range res.Findings {
		fmt.Fprintf(&b, "\n## %s %s: %s\n\n", prose(string(f.Severity)), prose(Label(f)), prose(f.Title))
		list(Details(f))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// prose returns text that Markdown shows as it is. Text that could hold markup, a link or a mention
// becomes a code span.
func prose(text string) string {
	text = record.Escape(text)
	linked := strings.Contains(text, "://") || strings.Contains(strings.ToLower(text), "www.")
	if !linked && !strings.ContainsAny(text, "\\`*_[]<>&|#~@$") {
		return text
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + " " + text + " " + fence
}
