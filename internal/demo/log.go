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
	{"online.bank.test", "/", "Finance and Banking", 18, 2},
	{"www.casino.test", "/", "Gambling", 12, 1},
	{"www.daily-news.test", "/status/404", "News and Media", 11, 1},
	{"mail.office.test", "/logout", "Web-based Email", 25, 1},                          // must not be replayed
	{"shop.market.test", "/account?token=k3J9x0QmZ7vB2nR8sT5wL1aY", "Shopping", 10, 1}, // holds a secret
	{"www.clinic.test", "/appointments", "Health and Wellness", 2, 3},                  // too few to be anonymous
}

// sampleLog returns the visits as a FortiGate logs them, dated the day before now.
func sampleLog(now time.Time) string {
	var log strings.Builder
	for _, v := range visits {
		for i := range v.clients * v.each {
			fmt.Fprintf(&log, `<189>date=%s time=10:%02d:00 devname="edge" logid="0317013312" type="utm" subtype="webfilter" `+
				`eventtype="ftgd_allow" srcip=10.1.0.%d dstport=443 service="HTTPS" hostname="%s" action="passthrough" `+
				`url="%s" catdesc="%s"`+"\n",
				now.AddDate(0, 0, -1).Format(time.DateOnly), i%60, 10+i%v.clients, v.host, v.path, v.category)
		}
	}
	return log.String()
}
