package netpath

// WithAddressesOf returns the path that takes other's DNS answers, if both ask the same resolver. Two lookups
// of one name may give different servers, whose times cannot be compared.
func (p *Path) WithAddressesOf(other *Path) *Path {
	q := *p
	if p.names != nil && other.names != nil && p.resolverName == other.resolverName {
		q.names = other.names
	}
	return &q
}
