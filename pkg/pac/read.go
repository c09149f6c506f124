package pac

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSize         = 1 << 20
	downloadTimeout = 30 * time.Second
)

func (s *Script) remote() (*url.URL, bool) {
	u, err := url.Parse(s.source)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

// read returns the script's text, which is Latin-1 unless it has a byte-order mark.
func (s *Script) read(ctx context.Context) (string, error) {
	file, err := s.open(ctx)
	if err != nil {
		return "", err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return "", err
	} else if len(raw) > maxSize {
		return "", errors.New("it is larger than 1 MiB")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), raw)
	return string(text), err
}

// localPath returns the file that a path or a file: URL names.
func localPath(source string) string {
	u, err := url.Parse(source)
	if err != nil || u.Scheme != "file" {
		return source
	}
	path := strings.TrimPrefix(u.Host, "localhost") + u.Path
	if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
		return drive
	}
	return path
}

func (s *Script) open(ctx context.Context) (io.ReadCloser, error) {
	if _, remote := s.remote(); !remote {
		return os.Open(localPath(s.source))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.source, nil)
	if err != nil {
		return nil, err
	}
	direct := &http.Transport{DialContext: s.dialer.DialContext, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: direct, Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the outer error quotes the URL's query
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("its server answered %d", response.StatusCode)
	}
	return response.Body, nil
}
