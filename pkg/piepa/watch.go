package piepa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"pure.example/pure/pkg/fault"
)

// dnsEvery is how many rechecks pass between two DNS checks. Those are rare because the resolvers are
// other people's.
const dnsEvery = 60

// Watch checks the isolation until ctx ends, and returns early if it breaks or goes unproven for too long.
func (i *Isolation) Watch(ctx context.Context) error {
	watch, stop := context.WithCancelCause(ctx)
	var group sync.WaitGroup
	every := func(interval time.Duration, check func()) {
		group.Go(func() {
			for {
				select {
				case <-watch.Done():
					return
				case <-time.After(interval):
					check()
				}
			}
		})
	}
	var failure struct {
		sync.Mutex
		error
	}
	// A timer sets the limit, so that a check which hangs counts like one that fails.
	allowed := i.bench.Recheck + i.bench.maxUnverified()
	unproven := time.AfterFunc(allowed, func() {
		failure.Lock()
		defer failure.Unlock()
		stop(cmp.Or(failure.error, checkError(nil, fmt.Errorf("no check has ended for %v", allowed))))
	})
	defer unproven.Stop()
	every(i.bench.Recheck, func() {
		err := i.Check(watch, false)
		if _, broken := errors.AsType[*Broken](err); broken {
			stop(err)
		} else if err == nil {
			unproven.Reset(allowed)
		}
		failure.Lock()
		defer failure.Unlock()
		failure.error = err
	})
	// A request to stop has its own interval, since a restore waits for less than a long recheck.
	every(i.bench.heartbeatTimeout()/5, func() {
		if i.stopRequested.Load() || i.stopRequestedHere() {
			stop(checkError([]Finding{stopFinding}, nil))
		}
	})
	every(dnsEvery*i.bench.Recheck, func() {
		verdicts, _ := i.bench.DNSCheck.Check(watch, i.Local.Hosts)
		if len(verdicts.Collisions) > 0 {
			stop(checkError(verdicts.Collisions, nil))
		}
	})
	group.Wait()
	if err := context.Cause(watch); fault.ExitCode(err) == fault.ExitUnexpected && !errors.Is(err, context.Cause(ctx)) {
		return err
	}
	return nil
}

// NoteBroken records in the audit trail that the isolation did not hold.
func (i *Isolation) NoteBroken(err error) {
	e := Event{Name: EventBroken, Err: err}
	if broken, ok := errors.AsType[*Broken](err); ok {
		for _, f := range broken.Findings {
			e.Items = append(e.Items, f.Item)
		}
	}
	i.auditOrWarn(e)
}
