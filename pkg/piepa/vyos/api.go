package vyos

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/secret"
)

// commitTimeout is how long VyOS's own web server waits for a commit.
const commitTimeout = 10 * time.Minute

// maxReply bounds a reply, which may be a whole routing table as text.
const maxReply = 512 << 20

// Router is one VyOS.
type Router struct {
	options piepa.RouterOptions
	client  *http.Client
	timeout time.Duration
}

// New checks the options. It sends nothing.
func New(o piepa.RouterOptions, timeout time.Duration) (piepa.Router, error) {
	if u, err := url.Parse(o.URL); err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil {
		return nil, fault.Errorf("its url is not https://HOST").
			WithHint("Use https, since the API's key is never sent in the clear")
	}
	if (o.KeyEnv == "") == (o.KeyFile == "") {
		return nil, fault.Errorf("it needs one API key").WithHint("Set either key_env or key_file")
	}
	config := &tls.Config{}
	if o.CA != "" {
		roots, err := netpath.ReadCerts(o.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = netpath.Pool(roots)
	}
	if pin := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(o.Pin), "sha256:"), ":", ""); pin != "" {
		config.InsecureSkipVerify = true // the pin is checked in place of the chain
		config.VerifyConnection = func(s tls.ConnectionState) error {
			if got := fmt.Sprintf("%x", sha256.Sum256(s.PeerCertificates[0].Raw)); got != pin {
				return fmt.Errorf("its certificate has the SHA-256 %s, which is not the pin", got)
			}
			return nil
		}
	}
	return &Router{o, &http.Client{
		Transport: &http.Transport{TLSClientConfig: config, TLSHandshakeTimeout: timeout},
		// A redirect would take the key elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, timeout}, nil
}

type operation struct {
	Op   string   `json:"op"`
	Path []string `json:"path"`
}

// statusHints explains the answers that come from the web server and not from the API.
var statusHints = map[int]string{
	http.StatusNotFound:              "Check the url. After VyOS 1.4, also set `service https api rest`",
	http.StatusRequestEntityTooLarge: "Set `service https request-body-size-limit` to 1 or more",
}

// call posts data to an endpoint, and reads the reply's data into out.
func (r *Router) call(ctx context.Context, timeout time.Duration, endpoint string, data, out any) error {
	// The key is read on each call, so that a missing key fails this router and no other.
	key, keyErr := secret.Read("key", r.options.KeyEnv, r.options.KeyFile)
	text, err := json.Marshal(data)
	if err := errors.Join(keyErr, err); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	form := url.Values{"key": {key}, "data": {string(text)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(r.options.URL, "/")+endpoint,
		strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := r.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if hint := statusHints[response.StatusCode]; hint != "" {
		return fault.Errorf("%s answered %s", endpoint, response.Status).WithHint("%s", hint)
	}
	var reply struct {
		Success bool           `json:"success"`
		Data    jsontext.Value `json:"data"`
		Error   string         `json:"error"`
	}
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxReply), &reply); err != nil {
		return fault.Errorf("%s answered %s, and not as the API does", endpoint, response.Status).
			WithHint("Check that the API is enabled")
	}
	if !reply.Success || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s: %.300s", endpoint, response.Status,
			strings.Join(strings.Fields(strings.ReplaceAll(reply.Error, key, "…")), " "))
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(reply.Data, out)
}

func (r *Router) retrieve(ctx context.Context, op string, out any, path ...string) error {
	return r.call(ctx, r.timeout, "/retrieve", operation{op, path}, out)
}

func (r *Router) show(ctx context.Context, command string) (text string, err error) {
	err = r.call(ctx, r.timeout, "/show", operation{"show", strings.Fields(command)}, &text)
	return text, err
}
