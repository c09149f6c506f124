package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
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

func checkStore(_ context.Context, e *env.Env) []row {
	head, err := e.Store.Head()
	// The nearest that exists decides whether the store can be written or made.
	path := e.Store.Path()
	for path != filepath.Dir(path) {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		path = filepath.Dir(path)
	}
	if accessErr := platform.CheckWritable(path); err == nil && accessErr != nil {
		err = fault.Errorf("%s: %w", path, accessErr).WithHint("Give a folder that you can write to with --state")
	}
	return []row{rowFor("store", err, "%s, with %d audit entries", e.Store.Path(), head.Seq)}
}

func checkCertificates(_ context.Context, e *env.Env) (found []row) {
	c := e.Config
	for _, ca := range [][2]string{
		{"ca_file", c.Policy.CAFile}, {"persona_ca", c.Policy.PersonaCA},
		{"dut.ca", c.DUT.CA}, {"dut.untrusted_ca", c.DUT.UntrustedCA},
	} {
		certs, err := netpath.ReadCerts(ca[1])
		if ca[1] == "" || errors.Is(err, fs.ErrNotExist) { // checkInputs names one that is missing
			continue
		}
		f := rowFor(ca[0], err, "%s", result.Counted(len(certs), "certificate"))
		for _, cert := range certs {
			if e.Now().After(cert.NotAfter) {
				f.Result, f.Detail = resultWarning, fmt.Sprintf("%s expired on %s", cert.Subject, record.Date(cert.NotAfter))
			}
		}
		found = append(found, f)
	}
	return found
}
