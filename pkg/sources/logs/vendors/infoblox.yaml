# Infoblox's hits on response policy zones. Its queries are in BIND's format.
name: Infoblox
syntax: cef
signature: Infoblox|NIOS
patterns: ['rpz \S+ (?P<policy>\S+) rewrite (?P<name>[^/ ]+)']
fields: {question: [name], query_type: [qtype], address: [src], action: [policy]}
actions: {PASSTHRU: allowed, TCP-ONLY: none, "*": blocked}
examples:
  - line: >-
      Jan  9 08:00:00 ns named[7]: CEF:0|Infoblox|NIOS|8.6|RPZ-QNAME|NXDOMAIN|7|app=DNS src=10.1.1.1 qtype=A
      msg="rpz QNAME NXDOMAIN rewrite a.test [A] via a.test.feed" CAT=RPZ
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test
---
name: Infoblox
syntax: cef
signature: Infoblox|Data Connector
fields:
  question: [destinationDnsDomain]
  query_type: [InfobloxDNSQType]
  response_code: [InfobloxDNSRCode]
  address: [src]
  action: [InfobloxB1PolicyAction, act]
  timestamp: [rt]
actions: {PASSTHRU: allowed, Log: none, NXDOMAIN: blocked, NODATA: blocked, Local-Data: blocked}
examples:
  - line: >-
      Jan  9 08:00:00 dc CEF:0|Infoblox|Data Connector|2.1|DNS Query|DNS Query IN A|1|src=10.1.1.1
      destinationDnsDomain=a.test InfobloxDNSQType=A
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown https://a.test
