package discover

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
	"pure.example/pure/pkg/sources/api"
	"pure.example/pure/pkg/sources/lists"
	"pure.example/pure/pkg/verbose"
)

// FlagRefreshFailed marks a run that used an older copy of a list than was asked for.
const FlagRefreshFailed = "refresh-failed"

// readTopFile returns the reader for a top list in a file. An empty name is detected from the text.
func readTopFile(name string) readFunc {
	return func(_ context.Context, d *discovery, r io.Reader) error {
		text, err := readTop(r)
		if err != nil {
			return err
		}
		list := record.List{Name: cmp.Or(name, lists.NameOf(text)), ID: d.ListID, Date: d.ListDate}
		return lists.Top{List: list, Text: text}.Emit(d.env.Config.Lists, d.run, d.Add)
	}
}

func readTop(r io.Reader) ([]byte, error) {
	return io.ReadAll(input.NewItemLimitReader(r, lists.MaxTop, "a top list", "Give its first rows alone"))
}

// readCurated reads the newest local copy of a list, after a download if one is asked for.
func (d *discovery) readCurated(ctx context.Context, name string, refresh bool) error {
	var failure error
	if refresh {
		top, err := d.download(ctx, name)
		if err == nil {
			return errors.Join(d.storeList(top), top.Emit(d.env.Config.Lists, d.run, d.Add))
		} else if ctx.Err() != nil || fault.ExitCode(err) == fault.ExitUsage {
			return err
		}
		failure = fmt.Errorf("cannot download the %s list: %w", name, err)
	}
	top, err := d.localList(name)
	if err != nil {
		return errors.Join(failure, err)
	}
	verbose.Log("local list", "list", name, "id", top.ID, "date", top.Date)
	if failure != nil {
		d.run.Flag(FlagRefreshFailed)
		// Not a note, which --quiet would hide.
		term.Say(d.env.Stderr, "discover: %v\nUsing the newest copy at hand, of %s",
			failure, cmp.Or(top.Date, "an unknown date"))
	}
	return top.Emit(d.env.Config.Lists, d.run, d.Add)
}

func (d *discovery) download(ctx context.Context, name string) (top lists.Top, err error) {
	client, err := api.New(d.env.Config.API, d.run)
	if err != nil {
		return top, err
	}
	top, err = downloadList(ctx, client, name, d.ListID)
	top.Date = cmp.Or(top.Date, d.ListDate)
	return top, err
}

func downloadList(ctx context.Context, client *api.Client, name, id string) (top lists.Top, err error) {
	packed, list, err := curated[name].download(client, ctx, id)
	if err != nil {
		return top, err
	}
	top.List, top.Name = list, name
	err = input.Each(nil, bytes.NewReader(packed), func(f *input.File) (err error) {
		top.Text, err = readTop(f.Text())
		return err
	})
	if err == nil { // an error page must not replace a good copy
		err = top.Emit(lists.Cut{MaxRank: 1}, &record.Run{}, func([]sources.Sighting) {})
	}
	return top, err
}

// listStage names a list's copies in the store, so that pruning keeps the newest of each list.
func listStage(name string) string { return "list-" + name }

func (d *discovery) storeList(top lists.Top) error {
	content, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := content.Write(top.Text); err != nil {
		return err
	}
	entry := d.env.NewEntry(listStage(top.Name))
	entry.Output = content.Digest()
	return d.env.Store.Put(entry, store.Item{Content: content, Snapshot: store.Snapshot{
		Step: record.Step{Stage: entry.Event, Snapshot: entry.Output, At: entry.At, Scope: entry.Scope},
		Kind: store.KindFile, About: map[string]string{"id": top.ID, "date": top.Date},
	}})
}

// localList returns the copy with the newest date among the stored ones and the embedded one, or the
// one with the id that was asked for.
func (d *discovery) localList(name string) (top lists.Top, err error) {
	wanted := func(id string) bool { return d.ListID == "" || strings.EqualFold(id, d.ListID) }
	if embedded := lists.Embedded(); embedded.Name == name && wanted(embedded.ID) {
		top = embedded
	}
	snaps, err := d.env.Store.List(d.run.Scope, store.KindFile)
	var best *store.Snapshot
	for _, s := range snaps {
		if s.Stage == listStage(name) && wanted(s.About["id"]) && s.About["date"] >= top.Date {
			best, top.List = &s, record.List{Name: name, ID: s.About["id"], Date: s.About["date"]}
		}
	}
	if err == nil && top.Name == "" {
		err = fault.Errorf("there is no copy of the list %s on this machine", strings.TrimSpace(name+" "+d.ListID)).
			WithHint("Download it with --refresh, or name a file of it with --format %s", name)
	}
	if err != nil || best == nil {
		return top, err
	}
	content, err := d.env.Store.Open(*best)
	if err == nil {
		top.Text, err = io.ReadAll(content)
	}
	return top, err
}
