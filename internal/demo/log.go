package main

import (
	"fmt"
	"strings"
	"time"
)

// visits is the browsing of a small office.
var visits = []struct {
	host, path, category string
	clients, each        int
}{
	{"www.search.test", "/", "Search Engines and Portals", 60, 4},
	{"www.daily-news.test", "/world/", "News and Media", 45, 3},
	{"video.stream.test", "/trending", "Streaming Media and Download", 40, 3},
	{"mail.office.test", "/inbox", "Web-based Email", 50, 2},
	{"shop.market.test", "/deals?page=1", "Shopping", 30, 2},
	{"docs.devtools.test", "/guide/install", "Information Technology", 22, 2},
	{"www.rail-tickets.test", "/", "Travel", 14, 1},
	{"www.weather.test", "/today", "News and Media", 35, 1},
	{http2Only, "/", "Business", 38, 2},
	{wantsCertificate, "/", "Business", 16, 1},
	{"online.bank.test", "/", "Finance and Banking", 18, 2},
	{"www.casino.test", "/", "Gambling", 12, 1},
	{"mail.office.test", "/logout", "Web-based Email", 25, 1},                          // must not be replayed
	{"shop.market.test", "/account?token=k3J9x0QmZ7vB2nR8sT5wL1aY", "Shopping", 10, 1}, // holds a secret
	{"www.clinic.test", "/appointments", "Health and Wellness", 2, 3},                  // too few to be anonymous
}

// webLog returns the visits as a console exports them, dated the day before now.
func webLog(now time.Time) string {
	var log strings.Builder
	log.WriteString("Time,Source address,URL,Category,Action\n")
	for _, v := range visits {
		for i := range v.clients * v.each {
			fmt.Fprintf(&log, "%s 10:%02d:00,10.1.0.%d,https://%s%s,%s,allow\n",
				now.AddDate(0, 0, -1).Format(time.DateOnly), i%60, 10+i%v.clients, v.host, v.path, v.category)
		}
	}
	return log.String()
}

// decryptionLog returns a PAN-OS export in which 24 clients refuse one host's certificate, and take another's.
func decryptionLog(now time.Time) string {
	var log strings.Builder
	log.WriteString("Generate Time,Source address,Proxy Type,Server Name Indication,Error Index,Error\n")
	for client := range 24 {
		start := fmt.Sprintf("%s 10:00:00,10.1.0.%d,Forward,", now.AddDate(0, 0, -1).Format("2006/01/02"), 10+client)
		log.WriteString(start + "www.search.test,None,\n")
		log.WriteString(start + pinned + ",Certificate,Received fatal alert UnknownCA from client\n")
	}
	return log.String()
}
