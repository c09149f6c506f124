package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/secret"
)

// bearerSession holds an access token, and gets a new one when a long query has outlived it.
type bearerSession struct {
	*Client
	login func(context.Context) (gjson.Result, error)
	token string
}

func (b *bearerSession) json(ctx context.Context, r request) (gjson.Result, error) {
	fresh := b.token == ""
	if fresh {
		reply, err := b.login(ctx)
		b.token = reply.Get("access_token").Str
		if err != nil || b.token == "" {
			return reply, fmt.Errorf("no access token: %w", cmp.Or(err, errors.New("the reply holds none")))
		}
	}
	r.header = http.Header{"Authorization": {"Bearer " + b.token}, "Content-Type": {"application/json"}}
	reply, err := b.Client.json(ctx, r)
	if e, ok := errors.AsType[*statusError](err); ok && e.status == http.StatusUnauthorized && !fresh {
		b.token = ""
		return b.json(ctx, r)
	}
	return reply, err
}

// readSecret returns a credential, and remembers it so that no error quotes it.
func (c *Client) readSecret(key, variable, file string) (string, error) {
	value, err := secret.Read("api."+key, variable, file)
	if err != nil {
		return "", fault.Usagef("%w", err)
	}
	value = strings.TrimSpace(value)
	c.secrets = append(c.secrets, value)
	return value, nil
}
