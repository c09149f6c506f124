package capture

// udp tells DNS and tunnels by their ports, and QUIC by its content.
func (d *decoder) udp(e *endpoints, b []byte) {
	switch {
	case e.toPort == portDNS, e.fromPort == portDNS:
		d.dns(e, b)
	case e.fromPort == portHTTPS: // a server's reply, even if the client's port is a tunnel's
	case e.toPort == 4789, e.toPort == 8472:
		vxlan := &d.layers.vxlan
		ok := d.decode(vxlan, b)
		if ok {
			d.ethernet(vxlan.Payload)
		}
	case e.toPort == 6081: // Geneve
		if d.has(b, 8) {
			d.withEtherType(b, 2, 8+4*int(b[0]&0x3f))
		}
	case e.toPort == 4754:
		d.gre(b)
	case e.toPort == 6635:
		d.etherType(etherMPLS, b)
	case e.toPort == 2152:
		d.gtp(b)
	case e.toPort == 37008 && len(b) > 4 && string(b[:4]) == "\x01\x00\x00\x01":
		d.tzsp(b[4:])
	default:
		d.quic(e, b)
	}
}

func (d *decoder) gre(b []byte) {
	const checksum, key, sequence, acknowledgement = 0x8000, 0x2000, 0x1000, 0x0080
	if !d.has(b, 4) {
		return
	}
	flags, etherType, b := be16(b), be16(b[2:]), b[4:]
	for _, field := range [...]uint16{checksum, key, sequence, acknowledgement} {
		if flags&field != 0 {
			b = after(b, 4)
		}
	}
	switch {
	case len(b) == 0: // a keep-alive or an acknowledgement
	case etherType == 0x88be && flags&sequence == 0: // ERSPAN I
		d.ethernet(b)
	case etherType == 0x88be: // ERSPAN II
		d.ethernet(after(b, 8))
	case etherType == 0x22eb:
		d.erspan3(b)
	case etherType == 0x883e && b[0]>>4 == 4: // WCCP
		d.ip(b)
	case etherType == 0x883e:
		d.ip(after(b, 4))
	default:
		d.etherType(etherType, b)
	}
}

func (d *decoder) erspan3(b []byte) {
	const frameIP = 2
	if !d.has(b, 12) {
		return
	}
	if inner := after(b, 12+8*int(b[11]&1)); b[10]>>2&0x1f == frameIP {
		d.ip(inner)
	} else {
		d.ethernet(inner)
	}
}

func (d *decoder) gtp(b []byte) {
	const userData = 255
	if !d.has(b, 8) || b[1] != userData {
		return
	}
	size := 8
	if b[0]&7 != 0 {
		size = 12
	}
	// The last byte of the header, and of each extension, says whether another follows.
	for b[0]&4 != 0 && size < len(b) && b[size-1] != 0 {
		if !d.validOrCount(b[size] != 0) {
			return
		}
		size += 4 * int(b[size])
	}
	d.ip(after(b, size))
}

// tzsp reads what a MikroTik router mirrors.
func (d *decoder) tzsp(b []byte) {
	const padding, end = 0, 1
	for d.has(b, 2) {
		switch b[0] {
		case padding:
			b = b[1:]
		case end:
			d.ethernet(b[1:])
			return
		default:
			b = after(b, 2+int(b[1]))
		}
	}
}
