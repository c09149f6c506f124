package gobgp

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/go-json-experiment/json"
	api "github.com/osrg/gobgp/v3/api"

	"pure.example/pure/pkg/piepa"
)

// path is what AddPath takes of a path. Its age and its local identifier change on the way.
type path struct {
	NLRI               []byte   `json:"nlri"`
	Attributes         [][]byte `json:"attributes"`
	Identifier         uint32   `json:"identifier,omitzero"`
	SourceASN          uint32   `json:"source_asn,omitzero"`
	SourceID           string   `json:"source_id,omitzero"`
	NoImplicitWithdraw bool     `json:"no_implicit_withdraw,omitzero"`
	External           bool     `json:"from_external,omitzero"`
}

func sourceOf(prefix netip.Prefix, p *api.Path) (piepa.Source, error) {
	saved := path{
		NLRI: p.GetNlriBinary(), Attributes: p.GetPattrsBinary(), Identifier: p.GetIdentifier(),
		SourceASN: p.GetSourceAsn(), NoImplicitWithdraw: p.GetNoImplicitWithdraw(), External: p.GetIsFromExternal(),
	}
	key := prefix.String()
	if saved.Identifier != 0 {
		key += fmt.Sprintf("/id-%d", saved.Identifier)
	}
	if saved.SourceASN != 0 {
		saved.SourceID = p.GetSourceId()
		key += fmt.Sprintf("/as-%d-%s", saved.SourceASN, saved.SourceID)
	}
	data, err := json.Marshal(saved)
	return piepa.Source{Key: key, Prefix: prefix, Data: data}, err
}

// pathOf accepts only a path for the source's own prefix, so that an edited journal cannot announce
// another. Withdrawals go through AddPathStream too, since DeletePath takes an empty path to mean all
// local paths.
func pathOf(s piepa.Source) (*api.Path, error) {
	var p path
	nlri := append([]byte{byte(s.Prefix.Bits())}, s.Prefix.Addr().AsSlice()[:(s.Prefix.Bits()+7)/8]...)
	if err := json.Unmarshal(s.Data, &p); err != nil || !slices.Equal(p.NLRI, nlri) {
		return nil, fmt.Errorf("the journal's path for %s is damaged", s.Key)
	}
	return &api.Path{
		Family: familyOf(s.Prefix), NlriBinary: p.NLRI, PattrsBinary: p.Attributes, Identifier: p.Identifier,
		SourceAsn: p.SourceASN, SourceId: p.SourceID, NoImplicitWithdraw: p.NoImplicitWithdraw, IsFromExternal: p.External,
	}, nil
}

func familyOf(p netip.Prefix) *api.Family {
	if p.Addr().Is4() {
		return &api.Family{Afi: api.Family_AFI_IP, Safi: api.Family_SAFI_UNICAST}
	}
	return &api.Family{Afi: api.Family_AFI_IP6, Safi: api.Family_SAFI_UNICAST}
}
