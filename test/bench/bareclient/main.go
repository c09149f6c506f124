//go:build bench

// Command bareclient is the least that a Go program can do for a list of URLs: one http.Client,
// 50 goroutines, GET, the certificate verified, the body drained, and a line printed.
//
//	bareclient ROOTS.pem <URLS
package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"time"
)

func main() {
	pem, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	client := &http.Client{
		Timeout: 10 * time.Second,
		Transport: &http.Transport{
			ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots}, Proxy: http.ProxyFromEnvironment,
		},
	}
	urls := make(chan string)
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() {
			for url := range urls {
				response, err := client.Get(url)
				if err != nil {
					log.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
				fmt.Println(url, response.StatusCode, response.TLS.PeerCertificates[0].Issuer)
			}
		})
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		urls <- lines.Text()
	}
	close(urls)
	group.Wait()
}
