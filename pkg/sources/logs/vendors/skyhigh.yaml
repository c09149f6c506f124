# Skyhigh Secure Web Gateway, formerly McAfee's, as LEEF or CEF, and the CSV of its cloud service.
name: Skyhigh
syntax: cef
signature: McAfee|Web Gateway
fields:
  url: [url, request]
  host: [dhost]
  user: [usrName, suser]
  address: [src]
  method: [requestMethod, method]
  action: [act, action]
  category: [urlCategories, cs6, cat]
  threat: [virus_name, virusName]
  timestamp: [devTime, rt]
records:
  - {kind: blocked, when: {blockReason: "*"}}
  - {kind: request}
examples:
  - line: LEEF:1.0|McAfee|Web Gateway|12.2|10|devTime=1925712000000|src=10.1.1.1|usrName=|urlCategories=Games|blockReason=URL filter|url=http://a.test/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x (Games)
---
name: Skyhigh
syntax: cef
signature: Skyhigh
fields:
  url: [url, request]
  host: [dhost]
  user: [usrName, suser]
  address: [src]
  method: [requestMethod, method]
  action: [act, action]
  category: [urlCategories, cs6, cat]
  threat: [virus_name, virusName]
  timestamp: [devTime, rt]
records:
  - {kind: blocked, when: {blockReason: "*"}}
  - {kind: request}
examples:
  - line: LEEF:1.0|Skyhigh Security|Secure Web Gateway|12.2|0|devTime=1925712000000|src=10.1.1.1|blockReason=|url=http://a.test/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown http://a.test/x
---
name: Skyhigh
syntax: table
signature: request_timestamp_epoch
fields: {method: [http_action], action: [result], user: [username], timestamp: [request_timestamp_epoch]}
examples:
  - line: |
      "username","source_ip","http_action","requested_host","requested_path","result","virus","request_timestamp_epoch","uri_scheme"
      "ann","10.1.1.1","GET","a.test","/x","DENIED","","1925712000","https"
    want: 2031-01-09T08:00:00Z ann blocked https://a.test/x
---
name: Skyhigh
syntax: pairs
signature: http_request_first_line
patterns: ['http_request_first_line="(?P<verb>\w+) (?P<target>\S+) ']
fields:
  url: [target]
  user: [username]
  address: [source_ip]
  method: [verb]
  category: [url_categories]
  threat: [virus_names]
  timestamp: [date]
records:
  - {kind: allowed, when: {block_id: 0}}
  - {kind: request, when: {http_status_code: 407}}
  - {kind: blocked, when: {block_reason: "*"}}
  - {kind: request}
examples:
  - line: >-
      date="2031-01-09T08:00:00.390Z" hostname="gw" username="" source_ip=10.1.1.1 http_status_code=403
      http_request_first_line="GET http://a.test/x HTTP/1.1" url_categories="Games" block_id=10 block_reason="URL filtering"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x (Games)
