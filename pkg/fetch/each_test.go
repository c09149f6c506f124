package fetch

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 100) }

func all(*record.Record) (bool, error) { return true, nil }

func TestEachKeepsOrderAndLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		workers := rapid.IntRange(1, 8).Draw(t, "workers")
		var in []*record.Record
		for _, host := range rapid.SliceOfN(rapid.IntRange(0, 5), 0, 60).Draw(t, "hosts") {
			in = append(in, &record.Record{Host: fmt.Sprint(host), Force: host != 0})
		}
		var mu sync.Mutex
		busy, over := map[string]int{}, false
		move := func(host string, by int) {
			mu.Lock()
			defer mu.Unlock()
			busy[host], busy["all"] = busy[host]+by, busy["all"]+by
			over = over || busy[host] > perHost || busy["all"] > workers
		}
		begin := func(r *record.Record) (bool, error) { return r.Force, nil }
		out, err := lab.Collect(
			Each(
				context.Background(),
				record.Of(in...),
				Pace{Workers: workers},
				begin,
				func(_ context.Context, r *record.Record) error {
					move(r.Host, 1)
					runtime.Gosched()
					r.Hits++
					move(r.Host, -1)
					return nil
				},
			),
		)
		wrong := slices.ContainsFunc(out, func(r *record.Record) bool { return r.Force != (r.Hits == 1) })
		if err != nil || over || wrong || !slices.Equal(in, out) {
			t.Fatalf("error %v, over a limit %v, wrongly visited %v, %d in and %d out", err, over, wrong, len(in), len(out))
		}
	})
}

// The slow host is released only when every other record inside the window has been visited.
func TestSlowHostHoldsUpNoOtherAndMemoryIsBounded(t *testing.T) {
	const slow, total = 50, window + 500
	var read, visited, readAtRelease atomic.Int64
	in := func(yield func(*record.Record, error) bool) {
		for i := range total {
			read.Add(1)
			if !yield(&record.Record{Host: fmt.Sprint(max(i, slow-1))}, nil) {
				return
			}
		}
	}
	release := make(chan struct{})
	out, err := lab.Collect(Each(t.Context(), in, Pace{Workers: 4}, all, func(_ context.Context, r *record.Record) error {
		if r.Host == fmt.Sprint(slow-1) {
			<-release
		} else if visited.Add(1) == window-slow {
			readAtRelease.Store(read.Load())
			close(release)
		}
		return nil
	}))
	if err != nil || len(out) != total || readAtRelease.Load() != window {
		t.Errorf("%v, %d out, %d read ahead", err, len(out), readAtRelease.Load())
	}
}

func TestErrorStopsEveryVisit(t *testing.T) {
	stop := errors.New("stop")
	in := record.Of(&record.Record{Host: "a"}, &record.Record{Host: "b"}, &record.Record{Host: "c"})
	out, err := lab.Collect(
		Each(t.Context(), in, Pace{Workers: 2}, all, func(ctx context.Context, r *record.Record) error {
			if r.Host == "b" {
				return stop
			}
			<-ctx.Done()
			return ctx.Err()
		}),
	)
	if !errors.Is(err, stop) || len(out) > 0 {
		t.Errorf("%v after %d records", err, len(out))
	}
}

func hostsNamed(n int) []*record.Record {
	records := make([]*record.Record, n)
	for i := range records {
		records[i] = &record.Record{Host: fmt.Sprint(i)}
	}
	return records
}

func TestPaceSpreadsSlowVisitsAndDoesNotDelayQuickOnes(t *testing.T) {
	for takes, want := range map[time.Duration]time.Duration{time.Millisecond: 50 * time.Millisecond,
		time.Second: 1490 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			start, pace := time.Now(), Pace{Workers: 100, MaxStarting: 2, Hold: 10 * time.Millisecond}
			out, err := lab.Collect(
				Each(t.Context(), record.Of(hostsNamed(100)...), pace, all, func(context.Context, *record.Record) error {
					time.Sleep(takes)
					return nil
				}),
			)
			if got := time.Since(start); err != nil || len(out) != 100 || got != want {
				t.Errorf("visits of %v: %d in %v, want %v; %v", takes, len(out), got, want, err)
			}
		})
	}
}

func TestInterruptGivesWhatWasFinishedOutOfOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		in := hostsNamed(4)
		out, err := lab.Collect(
			Each(ctx, record.Of(in...), Pace{Workers: 4}, all, func(ctx context.Context, r *record.Record) error {
				if r == in[0] || r == in[2] {
					<-ctx.Done()
				}
				return ctx.Err()
			}),
		)
		if !errors.Is(err, context.DeadlineExceeded) || !slices.Equal(out, []*record.Record{in[1], in[3]}) {
			t.Errorf("%v after %v", err, out)
		}
	})
}
