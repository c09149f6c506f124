package origin

import (
	"crypto/hmac"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/websocket"
)

// The paths that every name has.
const (
	PathBytes     = "/bytes/" // followed by a size
	PathUpload    = "/upload"
	PathEvents    = "/events"
	PathWebSocket = "/ws"
	PathGRPC      = "/grpc.health.v1.Health/Check"
	PathEICAR     = "/files/1.com"
	PathClean     = "/files/2.com"
)

// EventGap is the time between the two events of PathEvents.
const EventGap = time.Second

// GRPCServing is the framed answer to a gRPC health check.
const GRPCServing = "\x00\x00\x00\x00\x02\x08\x01"

// CleanFile is the twin of the EICAR file.
const CleanFile = "This file is the harmless twin of a test file for virus scanners....."

func hostOf(r *http.Request) string { return strings.ToLower((&url.URL{Host: r.Host}).Hostname()) }

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.serveEcho)
	mux.HandleFunc("GET "+PathBytes+"{size}", serveBytes)
	mux.HandleFunc("GET "+PathRandom+"{size}", serveRandom)
	mux.HandleFunc("POST "+PathUpload, serveUpload)
	mux.HandleFunc("GET "+PathEvents, s.serveEvents)
	mux.HandleFunc("POST "+PathGRPC, serveGRPC)
	mux.HandleFunc("GET "+PathEICAR, func(w http.ResponseWriter, _ *http.Request) { serveFile(w, EICAR()) })
	mux.HandleFunc("GET "+PathClean, func(w http.ResponseWriter, _ *http.Request) { serveFile(w, CleanFile) })
	socket := websocket.Server{Handler: func(c *websocket.Conn) { _, _ = io.CopyN(c, c, 1<<20) }}
	mux.HandleFunc("GET "+PathWebSocket, func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 1 {
			http.Error(w, "WebSockets need HTTP/1.1", http.StatusBadRequest)
			return
		}
		socket.ServeHTTP(w, r)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		host := hostOf(r)
		scope := host
		_, run, isLoad := s.load.parse(host)
		if isLoad {
			scope = LoadScope(run)
		}
		switch {
		case r.Method == http.MethodConnect || !s.serves(host):
			http.Error(w, "this server is no proxy, and has no such name", http.StatusMisdirectedRequest)
		// The firewall asks for revocation data itself, and has no token.
		case r.URL.Path == pathCRL || r.URL.Path == pathAllCRLs:
			s.revocations.serveCRL(w, r)
		case strings.HasPrefix(r.URL.Path, pathOCSP):
			s.revocations.serveOCSP(w, r)
		case s.token != "" && !hmac.Equal([]byte(r.Header.Get(HeaderPass)), []byte(Pass(s.token, scope))):
			http.Error(w, "this origin needs its token", http.StatusUnauthorized)
		default:
			if isLoad {
				w.Header().Set(HeaderMarker, Marker(s.token, scope))
			}
			mux.ServeHTTP(w, r)
		}
	})
}

func serveUpload(w http.ResponseWriter, r *http.Request) {
	digest, err := Digest(http.MaxBytesReader(w, r.Body, MaxBody))
	if err != nil {
		http.Error(w, "the upload broke off, or is over 1 GiB", http.StatusRequestEntityTooLarge)
		return
	}
	_, _ = io.WriteString(w, digest)
}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := "data: " + Marker(s.token, hostOf(r)) + "\n\n"
	_, _ = io.WriteString(w, event)
	_ = http.NewResponseController(w).Flush()
	select {
	case <-time.After(EventGap):
		_, _ = io.WriteString(w, event)
	case <-r.Context().Done():
	}
}

func serveGRPC(w http.ResponseWriter, r *http.Request) {
	_, _ = io.CopyN(io.Discard, r.Body, 4<<10)
	w.Header().Set("Content-Type", "application/grpc")
	_, _ = io.WriteString(w, GRPCServing)
	_ = http.NewResponseController(w).Flush()
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
}

func serveFile(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = io.WriteString(w, text)
}

// EICAR returns the harmless test file for virus scanners. It is kept reversed, or they would quarantine pure.
func EICAR() string {
	text := []byte(`*H+H$!ELIF-TSET-SURIVITNA-DRADNATS-RACIE$}7)CC7)^P(45XZP\4[PA@%P!O5X`)
	slices.Reverse(text)
	return string(text)
}
