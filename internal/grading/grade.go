package grading

import (
	"context"
	"io"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/grade"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Options holds the flags of grade. With Listen, the origin runs in this process.
type Options struct {
	OriginOptions
	Format, Out string
	Content     bool
	Public      bool // use badssl.com, and no origin
}

// check returns the origin's domain, or why the flags do not fit together.
func (o Options) check() (domain string, err error) {
	switch {
	case o.Public && (o.OriginOptions != OriginOptions{} || o.Content):
		return "", fault.Usagef("--public does not go with --origin, --serve, --ca, --ca-key or --content").
			WithHint("An origin has every case, so use --public only where there is none")
	case o.Public:
		return "", nil
	case o.Domain == "":
		return "", fault.Usagef("grade needs --origin DOMAIN").
			WithHint("Start the server for it with pure origin, or try some cases with --public")
	case (o.Listen == "") != (o.CA == "") || o.CA == "" && o.CAKey != "":
		return "", fault.Usagef("--serve, --ca and --ca-key go together").
			WithHint("A firewall cannot trust a CA that is made only now; for that, start pure origin --ca-out FILE first")
	}
	return ParseDomain(o.Domain)
}

// OpenAnswer opens the answer of a command that has no records to put into a pipe, and so writes JSON there.
func OpenAnswer(e *env.Env, format, out string) (*results.Answer, error) {
	if format == "" && out == "" && !term.IsTerminal(e.Stdout) {
		format = "json"
	}
	return results.OpenAnswer(e, format, out)
}

// Grade grades the firewall, stores the result and gives the answer.
func Grade(ctx context.Context, e *env.Env, o Options, timeout time.Duration) error {
	domain, err := o.check()
	if err != nil {
		return err
	}
	answer, err := OpenAnswer(e, o.Format, o.Out)
	if err != nil {
		return err
	}
	client, err := e.NewClient(e.Config.DUT, timeout, false)
	if err != nil {
		return err
	}
	defer client.Close()
	var direct *fetch.Client
	if o.Public {
		direct, err = e.NewClient(e.Config.Egress, timeout, true)
		if err != nil {
			return err
		}
		defer direct.Close()
		if err := e.LoadThreats(ctx); err != nil {
			return err
		}
	}
	if o.Listen != "" {
		serve, err := openOrigin(e, o.OriginOptions)
		if err != nil {
			return err
		}
		serving, stop := context.WithCancel(ctx)
		defer stop()
		go func() { _ = serve(serving) }() // its end shows as a lost origin
	}
	var res *result.Result
	began := e.Now()
	held, err := pipe.Hold(ctx, e, pipe.Job{
		Name: "grade", Produces: true,
		Stage: func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
			client.Begin(run)
			return record.Then(record.Of(), func() (err error) {
				if o.Public {
					direct.Begin(run)
					res, err = grade.RunPublic(ctx, client, direct)
					return err
				}
				res, err = grade.Run(ctx, grade.Options{
					Client: client, Resolver: e.Config.DUT.Resolver, Domain: domain, Token: Token(), Content: o.Content,
				})
				return err
			})
		},
		Result: func(step *record.Step) *result.Result { return results.Finish(e, res, began, step) },
	})
	if err != nil {
		return err
	}
	defer held.Close()
	return answer.Give(held, res, func(w io.Writer) error { return writeCases(w, res) })
}

func writeCases(w io.Writer, res *result.Result) error {
	if res.Coverage.Tested > 0 {
		table := term.NewTable(w, "kind", "case", "outcome", "evidence")
		for _, c := range res.Grade.Cases {
			if err := table.Add(string(c.Kind), c.ID, string(c.Outcome), term.Clip(c.Evidence, 52)); err != nil {
				return err
			}
		}
		if err := table.Flush(); err != nil {
			return err
		}
		term.Say(w, "")
	}
	term.Say(w, "Safety grade: %s", res.Grade)
	return nil
}
