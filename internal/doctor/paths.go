package doctor

import (
	"context"

	"github.com/miekg/dns"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/netpath"
)

// checkPaths signs in to the proxies and asks the resolvers, for no host behind them.
func checkPaths(ctx context.Context, e *env.Env) (found []row) {
	timeout := e.Config.Piepa.Timeout
	paths := []netpath.Options{e.Config.Egress, e.Config.DUT}
	if bypass, set := e.Config.BypassPath(); set {
		paths = append(paths, bypass)
	}
	for i, o := range paths {
		name := []string{"egress", "dut", "bypass"}[i]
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
