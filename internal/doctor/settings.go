package doctor

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/category"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/waf"
)

// checkSettings parses the user's tables and the options that only their own command would.
func checkSettings(_ context.Context, e *env.Env) (found []row) {
	c := e.Config
	_, errCategories := category.Load(c.Categories)
	_, errSignatures := waf.Load(c.WAF)
	_, errExpect := c.Expect.Parse()
	_, errPattern := probe.NewClassifier(c.Probe, probe.Trust{})
	errs := map[string]error{
		"category_files": errCategories, "waf": errSignatures, "expect": errExpect, "logs": c.Logs.Check(),
		"probe": errors.Join(errPattern, c.Probe.Check()), "plan": c.Plan.Check(),
	}
	for name, options := range c.Sections {
		if checked, ok := options.(interface{ Check() error }); ok {
			errs[name] = checked.Check()
		}
	}
	for _, section := range slices.Sorted(maps.Keys(errs)) {
		if c.Sets(section) && !errors.Is(errs[section], fs.ErrNotExist) {
			found = append(found, rowFor(section, errs[section], "it can be used"))
		}
	}
	return found
}
