package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRefusalsGiveTheirReason(t *testing.T) {
	for body, want := range map[string]string{
		`<response status="error"><result><msg>Bad key ` + standInSecret + `</msg></result></response>`: "Bad key [secret]",
		`{"error":"x","error_description":"token expired"}`:                                             "token expired",
		`{"errors":[{"message":"no such table"}]}`:                                                      "no such table",
		`{"errorMsg":"` + strings.Repeat("long ", 100) + `"}`:                                           `long "`,
	} {
		s := newStandIn(t)
		s.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			say(w, "%s", body)
		})
		s.fails((*Client).PANOSEvents, want)
	}
}

func TestPin(t *testing.T) {
	s := newStandIn(t)
	secure := httptest.NewTLSServer(s.ServeMux)
	defer secure.Close()
	s.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		say(w, `<response status="error"><msg><line>reached</line></msg></response>`)
	})
	sum := fingerprint(secure.Certificate())
	s.o.PANOS.URL = secure.URL
	for pin, want := range map[string]string{
		"": "its SHA-256 is " + sum, strings.Repeat("0", 64): "not the one", "abc": "no SHA-256",
		"SHA256:" + strings.ToUpper(sum): "reached",
	} {
		s.o.PANOS.Pin = pin
		s.fails((*Client).PANOSEvents, want)
	}
}
