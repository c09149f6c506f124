//go:build !linux

package capture

import (
	"context"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// Span needs Linux.
func (*Reader) Span(context.Context, []string, *record.Run, sources.Emit, func(string)) error {
	return fault.Usagef("--span works only on Linux").WithHint("Use: tcpdump -i IFACE -w - | pure discover")
}
