// Package grading holds the commands origin and grade.
package grading

import (
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/platform"
)

// TokenVariable holds the origin's token, which a flag would show to every user of the machine.
const TokenVariable = "PURE_ORIGIN_TOKEN"

// Token returns the origin's token, if there is one.
func Token() string { return strings.TrimSpace(os.Getenv(TokenVariable)) }

// OriginOptions holds the flags that set up an origin.
type OriginOptions struct {
	Listen, Domain   string
	CA, CAKey, CAOut string
	Connections      int // zero is the default
}

// Origin serves until ctx ends or its CA expires.
func Origin(ctx context.Context, e *env.Env, o OriginOptions) error {
	serve, err := openOrigin(e, o)
	if err != nil {
		return err
	}
	return serve(ctx)
}

// ParseDomain checks the domain that a user typed.
func ParseDomain(typed string) (string, error) {
	domain, err := origin.ParseDomain(typed)
	if err != nil {
		return "", fault.Usagef("%w", err).WithHint("Give the origin's domain alone, such as origin.example.com")
	}
	return domain, nil
}

func (o OriginOptions) authority(domain string) (*origin.CA, error) {
	switch {
	case (o.CA == "") != (o.CAKey == ""), (o.CA == "") == (o.CAOut == ""):
		return nil, fault.Usagef("the origin needs either --ca-out, or --ca with --ca-key").
			WithHint("Use --ca-out FILE to have a short-lived CA made")
	case o.CA == "":
		return origin.NewCA(domain)
	}
	ca, err := origin.LoadCA(o.CA, o.CAKey)
	if err != nil {
		return nil, fault.Usagef("--ca and --ca-key: %w", err)
	}
	return ca, nil
}

// openOrigin takes the ports, and returns what serves on them.
func openOrigin(e *env.Env, o OriginOptions) (serve func(context.Context) error, err error) {
	domain, err := ParseDomain(o.Domain)
	if err != nil {
		return nil, err
	}
	ca, err := o.authority(domain)
	if err != nil {
		return nil, err
	}
	server, err := origin.New(domain, ca, Token())
	if err != nil {
		return nil, err
	}
	server.Connections = cmp.Or(o.Connections, server.Connections)
	var listeners []net.Listener
	defer func() {
		for _, l := range listeners {
			if err != nil {
				_ = l.Close()
			}
		}
	}()
	for _, port := range []string{"443", "80"} {
		l, err := net.Listen("tcp", net.JoinHostPort(strings.Trim(o.Listen, "[]"), port))
		if err != nil {
			return nil, fault.Errorf("%w", err).
				WithHint("Name an address of this machine, without a port; ports 443 and 80 need root or CAP_NET_BIND_SERVICE")
		}
		listeners = append(listeners, l)
	}
	if err := writeCA(e, ca, o.CAOut); err != nil {
		return nil, err
	}
	e.Sayf("origin: serving *.%s on %s until %s", domain, o.Listen, ca.Cert.NotAfter.Format(time.RFC3339))
	return func(ctx context.Context) error {
		ctx, cancel := context.WithDeadline(ctx, ca.Cert.NotAfter)
		defer cancel()
		return server.Serve(ctx, listeners[0], listeners[1])
	}, nil
}

func writeCA(e *env.Env, ca *origin.CA, file string) error {
	write := func(w io.Writer) error {
		_, err := w.Write(ca.PEM())
		return err
	}
	switch file {
	case "":
		return nil
	case "-":
		return write(e.Stdout)
	}
	return platform.ReplaceFile(file, write)
}
