package loadtest

import (
	"context"
	"errors"
	"net/url"
	"time"

	"pure.example/pure/pkg/capacity"
	"pure.example/pure/pkg/fault"
)

// startAllowance is the time that k6 may take to start, pods and images included.
const startAllowance = 5 * time.Minute

var errNoEnd = fault.Errorf("k6 did not finish its step").
	WithHint("See whether it started; with --runners, check that k6-operator runs and its pods can be scheduled")

// withDeadline bounds one step. finish ends that, and names a passed deadline as the cause of an error.
func withDeadline(ctx context.Context, l *capacity.Load) (_ context.Context, finish func(*error)) {
	ctx, cancel := context.WithTimeout(ctx, l.Longest()+startAllowance)
	return ctx, func(err *error) {
		if *err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			*err = errNoEnd
		}
		cancel()
	}
}

// engineProxy returns the proxy's URL for k6, or that k6 cannot use this path by itself.
func engineProxy(ctx context.Context, arm *capacity.Arm) (proxy string, needsRelay bool, err error) {
	proxy, err = arm.Path.EngineProxyURL(ctx)
	// The script verifies no certificate, so it must not send a password to a proxy that relies on one.
	u, parseErr := url.Parse(proxy)
	exposed := parseErr == nil && u.Scheme == "https" && u.User != nil
	return proxy, exposed || arm.Path.NeedsRelay(), err
}
