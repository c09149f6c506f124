package fetch

import (
	"context"
	"slices"
	"sync"
	"time"

	"pure.example/pure/pkg/record"
)

// window is how many records may be read beyond the oldest unfinished one. It bounds memory, and
// fills only while a slow visit holds up the output.
const window = 16384

// Each yields every record of in, in order. Those that begin accepts are first passed to visit,
// at the given pace and few to a host. The first error of either ends the stream at once. When
// ctx ends, all that is finished comes before the error.
func Each(
	ctx context.Context, in record.Stream, pace Pace,
	begin func(*record.Record) (visit bool, err error), visit func(context.Context, *record.Record) error,
) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		inner, cancel := context.WithCancelCause(ctx)
		pace.Workers = min(max(pace.Workers, 1), window)
		q := &queue{
			ctx:    inner,
			cancel: cancel,
			visit:  visit,
			yield:  yield,
			pacer:  newPacer(pace),
			byHost: map[string]*hostQueue{},
		}
		q.work, q.done = make(chan *job, pace.Workers), make(chan *job, pace.Workers)
		stop := sync.OnceFunc(func() {
			cancel(nil)
			close(q.work)
			q.group.Wait()
		})
		defer stop()
		err := q.run(in, begin)
		if err == nil {
			return
		}
		stop()
		for _, j := range q.order {
			if ctx.Err() != nil && j.succeeded && !yield(j.record, nil) {
				return
			}
		}
		yield(nil, err)
	}
}

type job struct {
	record    *record.Record
	finished  bool // the queue knows that its worker is done with it
	succeeded bool // its visit, if it needs one, ended well
}

// hostQueue holds a host's jobs, so that those which wait for it take up no worker.
type hostQueue struct {
	running int // or ready
	waiting []*job
}

// queue belongs to the goroutine that reads the stream; workers see only its channels.
type queue struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	visit  func(context.Context, *record.Record) error
	yield  func(*record.Record, error) bool
	*pacer

	started, running int
	order, ready     []*job
	byHost           map[string]*hostQueue
	work, done       chan *job
	group            sync.WaitGroup
}

func (q *queue) run(in record.Stream, begin func(*record.Record) (bool, error)) error {
	for r, err := range in {
		wanted := false
		if err == nil {
			wanted, err = begin(r)
		}
		if err != nil {
			return err
		}
		q.add(r, wanted)
		if more, err := q.pump(func() bool { return len(q.ready) > 0 || len(q.order) >= window }); !more {
			return err
		}
	}
	_, err := q.pump(func() bool { return len(q.order) > 0 })
	return err
}

func (q *queue) add(r *record.Record, wanted bool) {
	j := &job{record: r, finished: !wanted, succeeded: !wanted}
	q.order = append(q.order, j)
	if !wanted {
		return
	}
	l := q.byHost[r.Host]
	if l == nil {
		l = &hostQueue{}
		q.byHost[r.Host] = l
	}
	if l.running == perHost {
		l.waiting = append(l.waiting, j)
		return
	}
	l.running++
	q.ready = append(q.ready, j)
}

// start hands out the jobs that the pace has room for.
func (q *queue) start() {
	for len(q.ready) > 0 && q.running < q.inFlight() && q.admit(q.ready[0]) {
		// Workers live on, as growing a new stack for each handshake is costly.
		q.running++
		if q.running > q.started {
			q.started++
			q.group.Go(q.worker)
		}
		q.work <- shift(&q.ready)
	}
}

func (q *queue) worker() {
	for j := range q.work {
		if err := q.visit(q.ctx, j.record); err != nil {
			q.cancel(err)
		} else {
			j.succeeded = true
		}
		q.done <- j
	}
}

// finish puts the next job of j's host first, as its connection is still open.
func (q *queue) finish(j *job) {
	j.finished = true
	q.running--
	q.release(j)
	l := q.byHost[j.record.Host]
	if len(l.waiting) > 0 {
		q.ready = slices.Insert(q.ready, 0, shift(&l.waiting))
		return
	}
	l.running--
	if l.running == 0 {
		delete(q.byHost, j.record.Host)
	}
}

// pump yields what is finished, and waits for more while busy. It reports whether to go on.
func (q *queue) pump(busy func() bool) (bool, error) {
	for {
		for len(q.done) > 0 {
			q.finish(<-q.done)
		}
		if q.ctx.Err() != nil {
			return false, context.Cause(q.ctx)
		}
		q.start()
		switch {
		case len(q.order) > 0 && q.order[0].finished:
			if !q.yield(shift(&q.order).record, nil) {
				return false, nil
			}
		case !busy():
			return true, nil
		default:
			var due <-chan time.Time
			if len(q.ready) > 0 && q.running < q.inFlight() && len(q.starting) > 0 {
				due = q.next()
			}
			select {
			case j := <-q.done:
				q.finish(j)
			case <-due:
				q.expire()
			case <-q.ctx.Done():
			}
		}
	}
}

func shift(jobs *[]*job) *job {
	j := (*jobs)[0]
	(*jobs)[0], *jobs = nil, (*jobs)[1:]
	return j
}
