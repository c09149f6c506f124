package discover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
	"pure.example/pure/pkg/sources/api"
	"pure.example/pure/pkg/sources/logs"
)

// readEvents reads a vendor's API: its events go through the log reader as they
// come, and are never written anywhere.
func (d *discovery) readEvents(ctx context.Context, events api.Events) error {
	client, err := api.New(d.env.Config.API, d.run)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r, w := io.Pipe()
	fetched := make(chan error, 1)
	go func() {
		fetched <- events(client, ctx, d.window, w)
		_ = w.Close()
	}()
	err = input.Each(nil, r, func(f *input.File) error {
		return logs.NewReader(d.env.Config.Logs)(ctx, f.Text(), d.run, func(batch []sources.Sighting) {
			for i := range batch {
				batch[i].Source = record.SourceAPI
			}
			d.Add(batch)
		})
	})
	select {
	case fetchErr := <-fetched: // it explains a stream that was cut off
		if fetchErr != nil {
			return fetchErr
		}
	default:
		_ = r.CloseWithError(errors.New("the reader has stopped"))
	}
	return err
}

func (d *discovery) readAPI(ctx context.Context, name string) (err error) {
	before := d.Events()
	switch name {
	case "m365":
		err = d.readCurated(ctx, name, true)
	case "panorama":
		err = d.readEvents(ctx, eventAPIs["panos"])
	default:
		err = d.readEvents(ctx, eventAPIs[name])
	}
	if err != nil {
		return fmt.Errorf("--api %s: %w", name, err)
	}
	span := fmt.Sprintf("from %s to %s", d.window.From.Format(time.RFC3339), d.window.To.Format(time.RFC3339))
	d.run.AddInput(record.Input{Name: "api " + name + " " + span})
	if d.Events() == before {
		return fault.Errorf("--api %s gave no event with a URL %s", name, span).
			WithHint("Ask for a longer time with --for, and check that the firewall logs URLs")
	}
	return nil
}
