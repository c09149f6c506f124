package lab

import "iter"

// Collect reads a stream into memory, up to its error.
func Collect[T any](stream iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range stream {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}
