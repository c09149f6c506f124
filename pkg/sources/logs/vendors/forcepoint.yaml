# Forcepoint Web Security, formerly Websense, as CEF, LEEF or key=value. Its categories are numbers.
name: Forcepoint
syntax: cef
signature: Forcepoint|Security
patterns: ['\|Security\|[^|]*\|(?P<number>\d+)\|', ' cat=(?P<number>\d+)']
fields:
  url: [request, url]
  host: [dhost]
  port: [dpt, dstPort]
  protocol: [app]
  user: [suser, usrName]
  address: [src]
  method: [requestMethod, method]
  action: [act, action]
  timestamp: [rt, devTime]
records:
  - {kind: threat, when: {number: 128}} # malicious web sites
  - {kind: threat, when: {number: 154}} # spyware
  - {kind: threat, when: {number: 164}} # phishing and other frauds
  - {kind: threat, when: {number: 166}} # keyloggers
  - {kind: threat, when: {number: 172}} # bot networks
  - {kind: request}
examples:
  - line: >-
      CEF:0|Forcepoint|Security|8.5|17|Transaction permitted|1|act=permitted app=https dhost=a.test dpt=443
      src=10.1.1.1 rt=1925712000000 requestMethod=GET request=https://a.test/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed https://a.test/x
  - line: CEF:0|Forcepoint|Security|8.5|128|Transaction blocked|7|act=blocked src=10.1.1.1 rt=1925712000000 request=http://a.test/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x
  - line: 0|Forcepoint|Security|8.5|128|Transaction permitted|1|act=permitted src=10.1.1.1 rt=1925712000000 request=http://a.test/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x
---
name: Forcepoint
syntax: pairs
signature: product_version
followed_by: " action="
fields: {url: [url], host: [dst_host], port: [dst_port], user: [user], address: [src_host], method: [http_method], action: [action]}
records:
  - {kind: threat, when: {category: 128}}
  - {kind: threat, when: {category: 154}}
  - {kind: threat, when: {category: 164}}
  - {kind: threat, when: {category: 166}}
  - {kind: threat, when: {category: 172}}
  - {kind: request}
examples:
  - line: >-
      Jan  9 08:00:00 swg vendor=Forcepoint product=Security product_version=8.5 action=blocked severity=7 category=14
      user=- src_host=10.1.1.1 dst_host=a.test http_method=GET url=http://a.test/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x
