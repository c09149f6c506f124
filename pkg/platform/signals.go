package platform

import (
	"context"
	"os"
	"os/signal"
	"time"
)

// stopGrace is how long a command that was asked to stop may take before it is killed.
const stopGrace = 3 * time.Second

// CatchSignals returns a context that the first signal cancels. From then on no signal that can be
// caught ends or suspends the process, so that it can always clean up.
func CatchSignals(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals...)
	go func() {
		<-signals
		cancel()
	}()
	return ctx
}
