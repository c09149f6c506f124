package record

// Content is what the checks need to know of the part of a response's body that was read.
type Content struct {
	Digest  string `json:"digest"`           // CRC-32C, in hex
	Start   string `json:"start,omitzero"`   // the same of the first 256 bytes, if there are more
	Version string `json:"version,omitzero"` // the same of the ETag or, without one, of Last-Modified
	Length  int64  `json:"length,omitzero"`  // the Content-Length of a body that was not read to its end
	Zeros   bool   `json:"zeros,omitzero"`   // every byte is zero
	Closed  bool   `json:"closed,omitzero"`  // HTML, XML or JSON that ends as such a document does
	Ranges  bool   `json:"ranges,omitzero"`  // the server offers ranges
}

// EventStream is how the first events of a text/event-stream arrived.
type EventStream struct {
	WaitMS float64 `json:"wait_ms,omitzero"` // from the response's header to the first byte
	Burst  int64   `json:"burst,omitzero"`   // the bytes that came within 100 ms of the first
	Open   bool    `json:"open,omitzero"`    // the stream went on after that
}

// DetailStillArriving marks a timeout in the body phase while bytes kept coming.
const DetailStillArriving = "the body was still arriving"
