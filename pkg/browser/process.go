package browser

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/verbose"
)

// chromiumTimeout is how long Chromium gets for its own work, such as starting or opening a tab.
const chromiumTimeout = time.Minute

// process is a running Chromium.
type process struct {
	ctx     context.Context // ends when Chromium does
	version string
	stop    func()
}

func launch(ctx context.Context, program string) (*process, error) {
	dir, err := os.MkdirTemp("", "pure-browser")
	if err != nil {
		return nil, err
	}
	janitor, err := platform.NewJanitor(dir)
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}

	var cmd *exec.Cmd
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.Headless, chromedp.UserDataDir(dir + "/profile"),
		chromedp.StartTimeout(chromiumTimeout),
		// It gets none of our secrets or proxy variables, and not the user's trust store.
		chromedp.NoInheritEnv, chromedp.Env(platform.BrowserEnvironment(dir)...),
		// Edge may otherwise start a second process and end the first, whose pipes we hold.
		chromedp.Flag("edge-skip-compat-layer-relaunch", true),
		// It can resolve nothing, so a visit's relay is its only way out.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		// The guard verifies each origin first, by the stage's own roots.
		chromedp.IgnoreCertErrors,
		chromedp.ModifyCmdFunc(func(c *exec.Cmd) {
			cmd = c
			janitor.Prepare(c)
		}),
	}
	for _, flag := range Flags() {
		if name, value, ok := strings.Cut(flag[2:], "="); ok {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	// chromedp's own cancel blocks if it is called twice before Chromium has started, so this one ends it.
	life, end := context.WithCancel(context.Background())
	allocator, free := chromedp.NewExecAllocator(life, options...)
	quiet := func(string, ...any) {}
	root, cancel := chromedp.NewContext(allocator, chromedp.WithErrorf(quiet), chromedp.WithLogf(quiet))
	starting := context.AfterFunc(ctx, end)
	version, err := chromedp.CallBrowser(root, cdpbrowser.GetVersion, cdp.Empty{})
	starting()
	if cmd != nil && cmd.Process != nil {
		janitor.Watch(cmd.Process)
	}

	cleanedUp := make(chan struct{})
	context.AfterFunc(root, func() {
		defer close(cleanedUp)
		janitor.Kill()
		cancel()
		free()
		janitor.Wait()
	})
	p := &process{ctx: root, stop: func() {
		end()
		<-cleanedUp
	}}
	if err != nil {
		p.stop()
		return nil, err
	}
	_, p.version, _ = strings.Cut(version.Product, "/")
	verbose.Log("browser started", "program", program, "version", p.version)
	return p, nil
}
