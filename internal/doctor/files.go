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
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/waf"
)

// checkInputs looks at each file and variable that the config names.
// It shows no value of either, in case a secret was typed in its place.
func checkInputs(_ context.Context, e *env.Env) (found []finding) {
	c := e.Config
	files, variables := c.Inputs()
	for _, key := range slices.Sorted(maps.Keys(files)) {
		for _, name := range files[key] {
			for _, path := range filepath.SplitList(name) { // a kubeconfig may be a list
				f, err := os.Open(path)
				if err == nil {
					_ = f.Close()
				} else {
					found = append(found, judged(key, errors.Join(errors.Unwrap(err), errors.New("correct the name, which is relative to the config's folder")), ""))
				}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		var err error
		if os.Getenv(variables[key]) == "" {
			err = errors.New("the variable that it names is empty; put the secret there")
		}
		found = append(found, judged(key, err, "its variable is set"))
	}
	return found
}

// checkSettings parses the user's tables and the options that only their own command would.
func checkSettings(_ context.Context, e *env.Env) (found []finding) {
	c := e.Config
	_, errCategories := category.Load(c.Categories)
	_, errSignatures := waf.Load(c.WAF)
	_, errExpect := c.Expect.Parse()
	_, errPattern := probe.NewClassifier(c.Probe, probe.Trust{})
	for _, s := range []struct {
		section string
		err     error
	}{
		{"category_files", errCategories}, {"waf", errSignatures}, {"expect", errExpect}, {"logs", c.Logs.Check()},
		{"pvi", c.PVI.Check()}, {"pvp", c.PVP.Check()}, {"probe", errors.Join(errPattern, c.Probe.Check())}, {"plan", c.Plan.Check()},
	} {
		if c.Sets(s.section) && !errors.Is(s.err, fs.ErrNotExist) {
			found = append(found, judged(s.section, s.err, "it can be used"))
		}
	}
	return found
}
