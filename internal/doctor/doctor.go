// Package doctor checks the config, and every endpoint and permission in it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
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
		err = fault.Errorf("%s: %w", path, accessErr).
			WithHint("Give a folder that you can write to with --state")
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

// checkPaths signs in to the proxies and asks the resolvers, for no host behind them.
func checkPaths(ctx context.Context, e *env.Env) (found []row) {
	timeout := e.Config.Piepa.Timeout
	for i, o := range []netpath.Options{e.Config.Egress, e.Config.DUT} {
		name := []string{"egress", "dut"}[i]
		path, err := netpath.New(o, e.Config.Policy, timeout, e.Rules.Internal)
		login, doubt := "", ""
		if err == nil && path.Proxied() {
			login, doubt, err = path.CheckProxy(ctx)
		}
		f := rowFor(name, err, "%v", path)
		if login != "" && err == nil {
			f.Detail += ": " + login
		}
		if doubt != "" {
			f.Result, f.Detail = resultWarning, f.Detail+": "+doubt
		}
		found = append(found, f)
		if ask, err := netpath.Asker(o.Resolver); err == nil {
			ctx, cancel := context.WithTimeout(ctx, timeout)
			_, err = ask(ctx, "localhost.", dns.TypeA)
			cancel()
			found = append(found, rowFor(name+".resolver", err, "%s answers", o.Resolver))
		}
	}
	return found
}
