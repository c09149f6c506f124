package doctor

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/category"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/waf"
)

// checkInputs looks at each file and variable that the config names.
// It shows no value of either, in case a secret was typed in its place.
func checkInputs(_ context.Context, e *env.Env) (found []row) {
	c := e.Config
	files, variables := c.Inputs()
	for _, key := range slices.Sorted(maps.Keys(files)) {
		for _, name := range files[key] {
			for _, path := range filepath.SplitList(name) { // a kubeconfig may be a list
				f, err := os.Open(path)
				if err == nil {
					_ = f.Close()
				} else {
					found = append(found, rowFor(key, fault.Errorf("%w", errors.Unwrap(err)).
						WithHint("Correct the name, which is relative to the config's folder"), ""))
				}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		var err error
		if os.Getenv(variables[key]) == "" {
			err = fault.Errorf("the variable that it names is empty").WithHint("Put the secret there")
		}
		found = append(found, rowFor(key, err, "its variable is set"))
	}
	return found
}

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
