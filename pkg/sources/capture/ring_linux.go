package capture

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"pure.example/pure/pkg/fault"
)

// The ring has 32 MiB. The kernel hands over a block when it is full or has waited blockMillis.
const (
	blockSize   = 256 << 10
	blockCount  = 128
	blockMillis = 100
)

// ring is a packet socket whose packets arrive in shared memory (TPACKET_V3). gopacket's
// EthernetHandle takes a system call for each, and its afpacket needs cgo.
type ring struct {
	name   string
	fd     int
	memory []byte
	next   int
}

func openRing(name string) (*ring, error) {
	index, err := interfaceIndex(name)
	if err != nil {
		return nil, err
	}
	// With protocol 0 nothing arrives until it is bound, so no other interface's packet does.
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES) {
		return nil, fault.Errorf("capturing on %s needs the capability CAP_NET_RAW", name).WithHint(
			"Run as root, grant it with `setcap cap_net_raw+ep` on pure, or use: "+
				"sudo tcpdump -i %s -w - | pure discover", name)
	}
	r := &ring{name: name, fd: fd}
	if err == nil {
		err = r.start(index)
		if err != nil {
			r.close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot capture on %s: %w", name, err)
	}
	return r, nil
}

// interfaceIndex returns 0 for "any".
func interfaceIndex(name string) (int, error) {
	all, err := net.Interfaces()
	if err != nil || name == "any" {
		return 0, err
	}
	var names []string
	for _, in := range all {
		switch {
		case in.Name != name:
			names = append(names, in.Name)
		case in.Flags&net.FlagUp == 0:
			return 0, fault.Errorf("%s is down", name).WithHint("Bring it up with: ip link set %s up", name)
		default:
			return in.Index, nil
		}
	}
	return 0, fault.Usagef("no interface is called %q", name).
		WithHint("Use one of %s", strings.Join(append(names, "any"), ", "))
}

func (r *ring) start(index int) (err error) {
	if err := unix.SetsockoptInt(r.fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V3); err != nil {
		return err
	}
	if err := unix.SetsockoptTpacketReq3(r.fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &unix.TpacketReq3{
		Block_size: blockSize, Block_nr: blockCount, Frame_size: blockSize, Frame_nr: blockCount, Retire_blk_tov: blockMillis,
	}); err != nil {
		return err
	}
	r.memory, err = unix.Mmap(r.fd, 0, blockSize*blockCount, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	// The kernel undoes this when the socket closes, however the process ends.
	if promiscuous := (&unix.PacketMreq{Ifindex: int32(index), Type: unix.PACKET_MR_PROMISC}); index != 0 {
		if err := unix.SetsockoptPacketMreq(r.fd, unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP, promiscuous); err != nil {
			return err
		}
	}
	everything := binary.NativeEndian.Uint16([]byte{0, unix.ETH_P_ALL})
	return unix.Bind(r.fd, &unix.SockaddrLinklayer{Protocol: everything, Ifindex: index})
}

// read decodes the blocks that are ready, and returns how many packets they held.
func (r *ring) read(d *decoder) (count int64) {
	for range blockCount {
		block := r.memory[r.next*blockSize:][:blockSize]
		header := (*unix.TpacketHdrV1)(unsafe.Pointer(&block[unsafe.Offsetof(unix.TpacketBlockDesc{}.Hdr)]))
		if atomic.LoadUint32(&header.Block_status)&unix.TP_STATUS_USER == 0 {
			break
		}
		rest := block[header.Offset_to_first_pkt:]
		for range header.Num_pkts {
			rest = readFrame(d, rest)
		}
		count += int64(header.Num_pkts)
		atomic.StoreUint32(&header.Block_status, unix.TP_STATUS_KERNEL)
		r.next = (r.next + 1) % blockCount
	}
	return count
}

// readFrame decodes the packet at the start of b, and returns the next one.
func readFrame(d *decoder, b []byte) []byte {
	h := (*unix.Tpacket3Hdr)(unsafe.Pointer(&b[0]))
	from := (*unix.RawSockaddrLinklayer)(unsafe.Pointer(&b[unix.SizeofTpacket3Hdr]))
	frame, cut := b[h.Mac:][:h.Snaplen], h.Snaplen < h.Len
	switch {
	case from.Hatype == unix.ARPHRD_LOOPBACK && from.Pkttype == unix.PACKET_OUTGOING: // it comes in again
	case from.Hatype == unix.ARPHRD_ETHER, from.Hatype == unix.ARPHRD_LOOPBACK:
		d.packet(linkEthernet, frame, cut)
	default: // a tunnel's interface
		d.packet(linkRaw, after(frame, int(h.Net-h.Mac)), cut)
	}
	return b[h.Next_offset:]
}

// stopReceiving stops more packets from entering the ring.
func (r *ring) stopReceiving() error {
	nothing := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	return unix.SetsockoptSockFprog(r.fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &nothing)
}

func (r *ring) close() {
	if r.memory != nil {
		_ = unix.Munmap(r.memory)
	}
	_ = unix.Close(r.fd)
}
