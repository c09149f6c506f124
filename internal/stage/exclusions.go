package stage

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/exclusion"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/result"
)

// Exclusions writes the hosts that need a decryption exclusion, one a line.
func Exclusions(ctx context.Context, e *env.Env, files []string) error {
	out, err := pipe.OpenOutput(e)
	if err != nil {
		return err
	}
	hosts, checked := exclusion.List{}, 0
	for r, err := range pipe.NewSource(e, e.NewRun()).Records(ctx, files) {
		if err != nil {
			return pipe.OrInterrupted(ctx, err)
		}
		if r.PVP != nil {
			checked++
		}
		hosts.Add(r)
	}
	if checked == 0 && len(hosts) == 0 {
		return fault.Errorf("no record has been through the firewall").
			WithHint("Give this command the output of pure pvp")
	}
	e.Sayf("exclusions: hosts %d, from %s checked through the firewall", len(hosts), result.Counted(checked, "URL"))
	return out.To(hosts.Write)
}
