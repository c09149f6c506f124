package stage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/exclusion"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// ExclusionOptions holds the flags of exclusions.
type ExclusionOptions struct {
	For, Name, Review string
	Widen, Verify     bool
	Sample            int
}

// Exclusions writes, verifies or reviews a list of decryption exclusions.
func Exclusions(ctx context.Context, e *env.Env, files []string, o ExclusionOptions) error {
	var target *exclusion.Target
	if o.For != "" {
		var err error
		target, err = exclusion.TargetNamed(o.For)
		if err != nil {
			return err
		}
	}
	switch {
	case o.Review != "" && (o.Verify || o.Widen || target != nil):
		return fault.Usagef("--review goes with none of --for, --widen and --verify").
			WithHint("It tells the list's format by itself")
	case o.Widen && target == nil:
		return fault.Usagef("--widen needs --for").WithHint("Each product has wildcards of its own")
	case o.Name != "" && (target == nil || target.DefaultName == ""):
		return fault.Usagef("this list has no name").WithHint("--name goes with --for panos, fortigate or zscaler")
	case o.Sample < 1:
		return fault.Usagef("--sample is %d", o.Sample).WithHint("At least one other host must show that decryption is on")
	case e.Output.Form != "" && o.Review == "" && !o.Verify:
		return fault.Usagef("--output goes with --verify and --review").WithHint("--for picks the format of a list")
	case o.Review != "":
		return reviewExclusions(ctx, e, files, o.Review)
	case o.Verify:
		return verifyExclusions(ctx, e, files, target, o)
	case target != nil:
		return writeExclusions(ctx, e, files, target, o)
	}
	return plainExclusions(ctx, e, files)
}

// plainExclusions writes the hosts that pvp saw to need an exclusion, one a line.
func plainExclusions(ctx context.Context, e *env.Env, files []string) error {
	out, err := pipe.OpenOutput(e)
	if err != nil {
		return err
	}
	hosts, checked := exclusion.List{}, 0
	needs, err := readNeeds(ctx, e, e.NewRun(), files, func(r *record.Record) {
		if r.PVP != nil {
			checked++
		}
		hosts.Add(r)
	})
	if err != nil && !errors.Is(err, errNoEvidence) {
		return err
	}
	if checked == 0 && len(hosts) == 0 {
		return fault.Errorf("no record has been through the firewall").
			WithHint("Give this command the output of pure pvp; with --for, it also reads a decryption log's evidence")
	}
	leftOut := hosts.HoldBack(needs)
	e.Sayf("exclusions: hosts %d, from %s checked through the firewall", len(hosts), result.Counted(checked, "URL"))
	sayLeftOut(e, leftOut)
	return out.To(hosts.Write)
}

var errNoEvidence = fault.Errorf("no record says anything of decryption").
	WithHint("Give this command the output of pure pvp, or that of pure discover on a decryption log")

func sayLeftOut(e *env.Env, reasons map[string]string) {
	for _, host := range slices.Sorted(maps.Keys(reasons)) {
		e.Sayf("left out %.260q: %s", host, reasons[host])
	}
}

// readNeeds reads the records, and shows each to take. The store's threats are then in e.Harm.
func readNeeds(
	ctx context.Context, e *env.Env, run *record.Run, files []string, take func(*record.Record),
) (*exclusion.Needs, error) {
	needs, evidence := &exclusion.Needs{Threats: e.Harm}, false
	for r, err := range pipe.NewSource(e, run).Records(ctx, files) {
		if err != nil {
			return nil, pipe.OrInterrupted(ctx, err)
		}
		evidence = evidence || r.PVP != nil || r.Decryption != nil || r.HostToExclude() != ""
		e.Harm.Learn(r)
		needs.Add(r)
		take(r)
	}
	if !evidence {
		return nil, errNoEvidence
	}
	return needs, e.LoadThreats(ctx)
}

func writeExclusions(ctx context.Context, e *env.Env, files []string, t *exclusion.Target, o ExclusionOptions) error {
	out, err := pipe.OpenOutput(e)
	if err != nil {
		return err
	}
	needs, err := readNeeds(ctx, e, e.NewRun(), files, func(*record.Record) {})
	if err != nil {
		return err
	}
	entries, leftOut := needs.Entries()
	if o.Widen {
		entries = needs.Widen(entries, t)
	}
	entries = t.Fitting(entries, leftOut)
	text, err := t.Format(entries, cmp.Or(o.Name, t.DefaultName))
	if err != nil {
		return err
	}
	e.Sayf("exclusions: entries %d for %s, hosts left out %d", len(entries), t.Name, len(leftOut))
	sayLeftOut(e, leftOut)
	return out.To(func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
