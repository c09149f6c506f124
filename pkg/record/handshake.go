package record

// LastTLS returns the handshake of the hop that the visit ended at, or the zero TLS.
func (v *Visit) LastTLS() *TLS {
	if t := v.LastHop().TLS; t != nil {
		return t
	}
	return &TLS{}
}

// TLSTo returns the visit's handshake with host, or the zero TLS. The visit may be nil.
func (v *Visit) TLSTo(host string) *TLS {
	if hop := v.HopTo(host); hop != nil && hop.TLS != nil {
		return hop.TLS
	}
	return &TLS{}
}
