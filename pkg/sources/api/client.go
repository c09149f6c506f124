package api

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

const (
	// maxReply holds the largest top list three times over.
	maxReply = 256 << 20
	// maxJob is how long a server may work on one query.
	maxJob = 30 * time.Minute
	// maxRetryAfter is the longest pause that is waited out. Microsoft's is an hour.
	maxRetryAfter = 5 * time.Minute
	maxRedirects  = 5

	hintShorter = "Ask for a shorter time with --for"
)

// Window is the period whose events are wanted. It includes From and excludes To.
type Window struct{ From, To time.Time }

// Events writes a vendor's events to w, as its logs have them.
type Events func(c *Client, ctx context.Context, window Window, w io.Writer) error

// Client talks to the endpoints that the operator configured, with retries and a rate limit.
// Like other downloads on the machine, it honours HTTPS_PROXY.
type Client struct {
	Options
	run   *record.Run
	http  *retryablehttp.Client
	limit *rate.Limiter

	secrets []string
}

// New returns a client that counts its requests on run. It sends nothing.
func New(o Options, run *record.Run) (*Client, error) {
	if o.Rate <= 0 {
		return nil, fault.Usagef("api.rate is %v", o.Rate).WithHint("Give the most requests a second, above zero")
	}
	certs, err := netpath.ReadCerts(o.CAFile)
	if err != nil {
		return nil, fault.Usagef("api.ca_file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	for _, cert := range certs {
		roots.AddCert(cert)
	}
	c := &Client{Options: o, run: run, http: retryablehttp.NewClient(), limit: rate.NewLimiter(rate.Limit(o.Rate), 1)}
	c.http.Logger, c.http.ErrorHandler, c.http.CheckRetry = nil, retryablehttp.PassthroughErrorHandler, retry
	c.http.RetryWaitMin = 250 * time.Millisecond
	c.http.HTTPClient.Timeout = maxJob
	// Go would send an API key's header, and a form, wherever a redirect points.
	c.http.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	transport := c.http.HTTPClient.Transport.(*http.Transport)
	transport.TLSClientConfig, transport.ResponseHeaderTimeout = &tls.Config{RootCAs: roots}, 2*time.Minute
	return c, nil
}

func retry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false, nil
	}
	if resp != nil && retryablehttp.DefaultBackoff(0, 0, 0, resp) > maxRetryAfter {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
}

// request is one call. Any header is assumed to hold a credential.
type request struct {
	method, url string
	header      http.Header
	body        []byte
	// follows reports whether a redirect to another host may take the credential along.
	follows func(*url.URL) bool
}

func get(url string) request { return request{method: http.MethodGet, url: url} }

// open returns a successful response. Its errors name the host alone, as a URL may be presigned.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	for range maxRedirects {
		resp, err := c.send(ctx, r)
		if err != nil || resp.StatusCode/100 == 2 {
			return resp, err
		}
		asked, reason := resp.Request.URL, c.reason(resp.Body, r.header)
		_ = resp.Body.Close()
		next, err := resp.Location()
		if err != nil || resp.StatusCode/100 != 3 {
			return nil, (&statusError{asked.Host, resp.StatusCode, reason}).withHint()
		}
		r, err = r.redirected(asked, next)
		if err != nil {
			return nil, err
		}
	}
	return nil, errors.New("too many redirects")
}

// send returns the response to one request, whatever its status.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	req, err := retryablehttp.NewRequestWithContext(ctx, r.method, r.url, r.body)
	if err != nil || req.URL.Host == "" {
		return nil, fault.Usagef("a url in the config's api section is missing or is no URL").
			WithHint("Write it as https://HOST")
	}
	addr, _ := netip.ParseAddr(req.URL.Hostname())
	if req.URL.Scheme != "https" && !addr.IsLoopback() && req.URL.Hostname() != "localhost" {
		return nil, fault.Usagef("%s would be asked without TLS", req.URL.Host).WithHint("Use an https:// URL")
	}
	if r.header != nil {
		req.Header = r.header
	}
	if err := c.limit.Wait(ctx); err != nil {
		return nil, err
	}
	c.run.Count("API requests", 1)
	resp, err := c.http.Do(req)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, certificateError(req.URL.Host, untrusted)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, fault.Errorf("cannot reach %s: %w", req.URL.Host, wrapped.Err).
			WithHint("Check the url in the config's api section, and HTTPS_PROXY")
	}
	if err == nil {
		verbose.Log("api request", "method", r.method, "host", req.URL.Host, "status", resp.StatusCode)
	}
	return resp, err
}

func (r request) redirected(from, to *url.URL) (request, error) {
	if r.header != nil && (to.Host != from.Host || to.Scheme != from.Scheme) && (r.follows == nil || !r.follows(to)) {
		return r, fault.Errorf("%s redirects to %s, which was not given the credentials", from.Host, to.Host).
			WithHint("If that host is right, put it in the config's url")
	}
	r.url = to.String()
	return r, nil
}

// fetch returns a whole reply, and its headers.
func (c *Client) fetch(ctx context.Context, r request) ([]byte, http.Header, error) {
	resp, err := c.open(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(input.NewItemLimitReader(resp.Body, maxReply, "it", hintShorter))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the reply of %s: %w", resp.Request.URL.Host, err)
	}
	return body, resp.Header, nil
}

// poll calls done until it reports true. The rate limit and a growing pause pace it.
func poll(ctx context.Context, done func(context.Context) (bool, error)) error {
	tooSlow := fault.Errorf("the server did not finish the query in %v", maxJob).WithHint(hintShorter)
	ctx, cancel := context.WithTimeoutCause(ctx, maxJob, tooSlow)
	defer cancel()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if ok, err := done(ctx); ok || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// json returns a reply that must be JSON.
func (c *Client) json(ctx context.Context, r request) (gjson.Result, error) {
	body, _, err := c.fetch(ctx, r)
	if err == nil && !gjson.ValidBytes(body) {
		err = fault.Errorf("the reply is not JSON").WithHint("Check the url in the config's api section")
	}
	return gjson.ParseBytes(body), err
}

func join(base, path string) string { return strings.TrimRight(base, "/") + path }
