package term

import (
	"io"
	"os"
	"sync"
	"time"

	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

const clearLine = "\r\x1b[K"

// Progress redraws one line of a terminal with status until stop is called. An empty status
// draws nothing, which leaves the line to the stage of a pipeline that is at work.
func Progress(w io.Writer, status func() string) (stop func()) {
	if !IsTerminal(w) {
		return func() {}
	}
	escapes := platform.EnableEscapes(w.(*os.File))
	if !escapes {
		return func() {}
	}
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		tick := time.Tick(200 * time.Millisecond)
		for drawn := false; ; {
			select {
			case <-tick:
				if line := []rune(record.Escape(status())); len(line) > 0 {
					_, _ = io.WriteString(w, clearLine+string(line[:min(len(line), cellWidth)]))
					drawn = true
				}
			case <-done:
				if drawn {
					_, _ = io.WriteString(w, clearLine)
				}
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		wg.Wait()
	})
}
