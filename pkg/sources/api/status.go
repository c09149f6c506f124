package api

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
)

// statusError is a response without success.
type statusError struct {
	host   string
	status int
	reason string // in the server's words, without secrets
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.host, e.status, http.StatusText(e.status))
	if e.reason != "" {
		text += fmt.Sprintf(": %.300q", e.reason)
	}
	return text
}

// withHint returns e with the remedy for its status, if there is one.
func (e *statusError) withHint() error {
	switch e.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fault.Errorf("%w", e).
			WithHint("Check the credentials in the config's api section, and their right to read logs")
	case http.StatusTooManyRequests:
		return fault.Errorf("%w", e).WithHint("Try again later, or lower api.rate")
	}
	return e
}

// reasonPaths are where the vendors' JSON says why a request failed.
var reasonPaths = []string{"error_description", "errors.0.message", "0.message", "errorMsg", "errorDescription"}

// reason returns why a server refused a request. Only the vendors' own fields are read, and the
// credentials are taken out, since a body may quote the request.
func (c *Client) reason(body io.Reader, sent http.Header) string {
	const maxBody = 64 << 10
	text, _ := io.ReadAll(io.LimitReader(body, maxBody))
	var parts []string
	var pan panReply
	if xml.Unmarshal(text, &pan) == nil {
		parts = append(parts, pan.message())
	} else if gjson.ValidBytes(text) {
		for _, path := range reasonPaths {
			parts = append(parts, gjson.GetBytes(text, path).Str)
		}
	}
	reason := strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
	_, token, _ := strings.Cut(sent.Get("Authorization"), " ")
	for _, secret := range append(slices.Clip(c.secrets), token) {
		if secret != "" {
			reason = strings.NewReplacer(secret, "[secret]", url.QueryEscape(secret), "[secret]").Replace(reason)
		}
	}
	return reason
}
