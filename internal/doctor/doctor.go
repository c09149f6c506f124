// Package doctor checks the config, and every endpoint and permission in it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
)

// The results of a check.
const (
	resultOK      = "ok"
	resultAbsent  = "absent" // the config says that there is none
	resultWarning = "warning"
	resultFailed  = "failed"
)

// row is one line of doctor's answer.
type row struct {
	Check  string `json:"check"`
	Result string `json:"result"`
	Detail string `json:"detail,omitzero"`

	hint string // the end of Detail, which a table leaves out
}

// rowFor returns a failure for an error, and else says what was found.
func rowFor(check string, err error, format string, args ...any) row {
	if err != nil {
		_, hint := fault.Split(err)
		return row{Check: check, Result: resultFailed, Detail: err.Error(), hint: hint}
	}
	return row{Check: check, Result: resultOK, Detail: fmt.Sprintf(format, args...)}
}

// checks is doctor's table. They run at once, change nothing, and ask for no host of any record.
var checks = []func(context.Context, *env.Env) []row{
	checkStore,
	checkInputs,
	checkCertificates,
	checkPaths,
	checkSettings,
	checkBrowser,
	checkSources,
	checkBench,
}

// Run checks the config, and every endpoint and permission in it.
func Run(ctx context.Context, e *env.Env) error {
	found := make([][]row, len(checks))
	var group sync.WaitGroup
	for i, check := range checks {
		group.Go(func() { found[i] = check(ctx, e) })
	}
	group.Wait()
	if ctx.Err() != nil { // checks that were cut short say nothing of the setup
		return pipe.ErrInterrupted
	}
	all := slices.Concat(found...)
	err := pipe.List(e, pipe.Each(all), []string{"check", "result", "detail"}, func(f row) []string {
		return []string{f.Check, f.Result, strings.Replace(f.Detail, "\n"+f.hint, "", 1)}
	})
	// In full, since a table clips its cells.
	var failures []string
	for _, f := range all {
		if f.Result == resultFailed {
			failures = append(failures, f.Check+": "+f.Detail)
		}
	}
	if len(failures) > 0 {
		err = errors.Join(err, fault.Errorf("%d of %d checks failed", len(failures), len(all)).
			WithHint("%s", strings.Join(failures, "\n")))
	}
	return err
}
