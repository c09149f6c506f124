# Symantec ProxySG, now Edge SWG, and its cloud service. PROXIED means that no category was looked up.
name: Symantec ProxySG
syntax: table
signature: sc-filter-result
fields: {action: [sc-filter-result], threat: [x-virus-id]}
actions: {OBSERVED: allowed, PROXIED: allowed, DENIED: blocked}
examples:
  - line: |
      #Fields: date time c-ip cs-userdn sc-filter-result cs-categories s-action cs-method cs-uri-scheme cs-host cs-uri-port cs-uri-path cs-uri-query x-virus-id
      2031-01-09 08:00:00 10.1.1.1 - PROXIED "News/Media" TCP_NC_MISS GET http a.test 8080 /x ?y=1 -
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed http://a.test:8080/x?y=1 (News/Media)
  - line: |
      #Fields: date time c-ip sc-filter-result cs-categories cs-method cs-uri-scheme cs-host cs-uri-port cs-uri-path
      2031-01-09 08:00:00 10.1.1.1 DENIED "Malicious Sources/Malnets" CONNECT tcp a.test 8443 /
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat https://a.test:8443 (Malicious Sources/Malnets)
---
# Over syslog no header comes. The stock layouts (main, bcreportermain_v1) have the same run of fields.
name: Symantec ProxySG
syntax: text
signature: " TCP_"
patterns:
  - '(?P<at>\d{4}-\d\d-\d\d [\d:]{8}) \d+ (?P<client>[\d.:a-f]+) (?P<login>\S+) .*?(?P<exception>\S+) (?P<result>OBSERVED|PROXIED|DENIED) "(?P<class>[^"]*)" \S+ +\d+ \S+ (?P<verb>\S+) (?:"[^"]*"|\S+) "?(?P<scheme>\w+)"? (?P<site>\S+) (?P<port>\d+) (?P<path>\S+) (?P<query>\S+) (?:\S+ (?:"[^"]*"|\S+) \S+ \d+ \d+ (?:"(?P<virus>[^"]*)"|\S+))?'
fields:
  host: [site]
  path: [path]
  query: [query]
  port: [port]
  protocol: [scheme]
  user: [login]
  address: [client]
  method: [verb]
  category: [class]
  threat: [virus]
  timestamp: [at]
records:
  - {kind: request, when: {exception: authentication_*}} # a challenge, and no verdict on the site
  - {kind: blocked, when: {result: DENIED}}
  - {kind: allowed}
examples:
  - line: >-
      2031-01-09 08:00:00 6 10.1.1.1 - - - - "None" - policy_denied DENIED "Games" - 403 TCP_DENIED GET - "https"
      a.test 443 /x ?y=1 - "Mozilla/5.0 (X11)" 10.0.0.1 1297 582 - "none"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test/x?y=1 (Games)
