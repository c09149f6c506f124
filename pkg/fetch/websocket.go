package fetch

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"io"
	"net/http"
	"time"

	"pure.example/pure/pkg/normalize"
)

// pongWait bounds the wait for the answer to a ping.
const pongWait = 2 * time.Second

// The parts of a frame's head (RFC 6455, section 5.2).
const (
	finalFrame  = 0x80
	maskedFrame = 0x80
	opClose     = 0x8
	opPing      = 0x9
	opPong      = 0xa
)

// setUpgrade makes header ask for a WebSocket, as a page of the origin would.
func setUpgrade(header http.Header, u normalize.URL, origin string) {
	key := make([]byte, 16)
	_, _ = rand.Read(key)
	header.Set("Connection", "Upgrade")
	header.Set("Upgrade", "websocket")
	header.Set("Origin", cmp.Or(origin, u.Scheme+"://"+u.Authority()))
	header["Sec-WebSocket-Version"] = []string{"13"}
	header["Sec-WebSocket-Key"] = []string{base64.StdEncoding.EncodeToString(key)}
}

// ping reports whether the server answers a ping, and then closes the socket. It sends no message.
func ping(body io.ReadCloser, wait time.Duration) bool {
	socket, ok := body.(io.Writer)
	if !ok {
		return false
	}
	defer time.AfterFunc(wait, func() { _ = body.Close() }).Stop()
	err := writeControl(socket, opPing)
	if err != nil {
		return false
	}
	for frames := bufio.NewReader(io.LimitReader(body, maxBody)); ; {
		switch op, err := skipFrame(frames); {
		case err != nil, op == opClose:
			return false
		case op == opPong:
			_ = writeControl(socket, opClose)
			return true
		}
	}
}

// writeControl sends an empty control frame.
func writeControl(w io.Writer, op byte) error {
	frame := []byte{finalFrame | op, maskedFrame, 0, 0, 0, 0}
	_, _ = rand.Read(frame[2:])
	_, err := w.Write(frame)
	return err
}

// skipFrame reads past one of the server's frames, which have no mask, and returns its opcode.
func skipFrame(r io.Reader) (op byte, err error) {
	var head [2]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, err
	}
	length := int64(head[1] &^ maskedFrame)
	switch length {
	case 126:
		var short uint16
		err = binary.Read(r, binary.BigEndian, &short)
		length = int64(short)
	case 127:
		err = binary.Read(r, binary.BigEndian, &length)
	}
	if err == nil {
		_, err = io.CopyN(io.Discard, r, length)
	}
	return head[0] & 0xf, err
}
