package record

import "iter"

// Stream is a sequence of records. An error is its last element.
type Stream = iter.Seq2[*Record, error]

// Of returns a stream of the given records.
func Of(records ...*Record) Stream {
	return func(yield func(*Record, error) bool) {
		for _, r := range records {
			if !yield(r, nil) {
				return
			}
		}
	}
}

// Fail returns a stream that holds only err.
func Fail(err error) Stream {
	return func(yield func(*Record, error) bool) { yield(nil, err) }
}

// Each calls take with every record of a stream, up to the first error of either.
func Each(in Stream, take func(*Record) error) error {
	for r, err := range in {
		if err == nil {
			err = take(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Tap returns a stream that shows each record to see, which may change it, before it passes it on.
func Tap(in Stream, see func(*Record)) Stream {
	return func(yield func(*Record, error) bool) {
		for r, err := range in {
			if err == nil {
				see(r)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// Then returns a stream that calls last once all of in has gone by without an error.
func Then(in Stream, last func() error) Stream {
	return func(yield func(*Record, error) bool) {
		for r, err := range in {
			if !yield(r, err) || err != nil {
				return
			}
		}
		if err := last(); err != nil {
			yield(nil, err)
		}
	}
}
