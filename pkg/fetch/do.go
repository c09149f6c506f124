package fetch

import (
	"context"
	"net/http"
	"time"

	"pure.example/pure/pkg/record"
)

// Call is a request of a check's own design.
type Call struct {
	Header http.Header   // added to a visit's. With Upgrade it goes over HTTP/1.1, and tunnels through a proxy.
	Body   []byte        // if not nil, it is sent by POST; it must change nothing at the site
	Limit  time.Duration // for Read; 0: the path's timeout

	// Read gets the response while its body is still arriving. After a 101, the body is an
	// io.ReadWriteCloser. It is called again if the request is repeated, as after Retry-After.
	Read func(*http.Response) error
}

// Do sends a call to req.URL on a new connection, under every rule of a visit, and follows no redirect.
// An error of Read becomes the result's Failure. As with Visit, an error means that the run must stop.
func (c *Client) Do(ctx context.Context, req Request, call Call) (*Result, error) {
	req.Depth, req.Fresh, req.call = DepthFetch, true, &call
	return c.Visit(ctx, req)
}

func (call *Call) upgrades() bool { return call != nil && call.Header.Get("Upgrade") != "" }

func (call *Call) read(ctx context.Context, response *http.Response) error {
	// No context covers the socket of an upgraded connection.
	defer context.AfterFunc(ctx, func() { _ = response.Body.Close() })()
	err := call.Read(response)
	if err == nil && response.StatusCode == http.StatusSwitchingProtocols {
		err = ctx.Err() // the peer may answer our close at the limit with a clean end
	}
	if err != nil {
		return classifyError(ctx, err, record.PhaseBody)
	}
	return nil
}
