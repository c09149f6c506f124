package pac

import (
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

const (
	workerVariable = "PAC_WORKER_OF_PURE"
	maxMemory      = 128 << 20
	maxCallDepth   = 2000
)

// setup is the first message to a worker.
type setup struct {
	Text   string
	Client netip.Addr
}

// call asks for one URL's routes.
type call struct {
	URL, Host string
	Names     map[string][]netip.Addr // the lookups so far
}

// reply holds the script's answer, a name that must be looked up first, or an error.
type reply struct{ Answer, Needs, Error string }

// IsWorker reports whether a Script started this process, which must then call Work and nothing else.
func IsWorker() bool { return os.Getenv(workerVariable) != "" }

// Work answers calls until its input ends.
func Work() {
	// Ctrl-C is for the parent. On Windows a signal that is merely ignored still ends the process.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	debug.SetMemoryLimit(maxMemory / 2)
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var e evaluator
	err := errors.Join(in.Decode(&e.setup), out.Encode(reply{}))
	for err == nil {
		e.call = call{}
		err = in.Decode(&e.call)
		if err == nil {
			done := make(chan struct{})
			go enforceLimits(done)
			err = out.Encode(e.evaluate())
			close(done)
		}
	}
}

// enforceLimits ends the process, as one built-in function can allocate without a chance to interrupt it.
// The parent enforces the time limit first, if it is still there.
func enforceLimits(done <-chan struct{}) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for began := time.Now(); ; {
		metrics.Read(heap)
		if heap[0].Value.Uint64() > maxMemory || time.Since(began) > 2*maxTime {
			os.Exit(1)
		}
		select {
		case <-done:
			return
		case <-time.After(2 * time.Millisecond):
		}
	}
}

type evaluator struct {
	setup
	call
	vm    *goja.Runtime
	find  goja.Callable // nil until the script has loaded
	needs string
}

func (e *evaluator) evaluate() reply {
	e.needs = ""
	answer, err := e.run()
	switch {
	case e.needs != "":
		return reply{Needs: e.needs}
	case err != nil:
		return reply{Error: err.Error()}
	case !goja.IsString(answer):
		return reply{Error: "FindProxyForURL returned no string"}
	}
	return reply{Answer: answer.String()}
}

func (e *evaluator) run() (goja.Value, error) {
	if e.find == nil {
		e.vm = goja.New()
		e.vm.SetMaxCallStackSize(maxCallDepth)
		e.vm.SetParserOptions(parser.WithDisableSourceMaps) // a comment could else name a file to read
		for name, function := range e.functions() {
			_ = e.vm.Set(name, function)
		}
		_, err := e.vm.RunString(e.Text)
		if err != nil || e.needs != "" {
			return nil, err
		}
		e.find, _ = goja.AssertFunction(e.vm.Get("FindProxyForURL"))
		if e.find == nil {
			return nil, errors.New("it has no function FindProxyForURL")
		}
	}
	e.vm.ClearInterrupt()
	return e.find(goja.Undefined(), e.vm.ToValue(e.URL), e.vm.ToValue(e.Host))
}

// resolve returns the addresses of host, or stops the script until the parent has looked it up.
func (e *evaluator) resolve(host string) []netip.Addr {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal}
	}
	addrs, known := e.Names[host]
	if !known && host != "" && e.needs == "" {
		e.needs = host
		e.vm.Interrupt(nil)
	}
	return addrs
}
