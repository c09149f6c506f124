# BIND's query log, which Infoblox NIOS and EfficientIP SOLIDserver write too, with their logs of responses.
name: BIND
syntax: text
signature: "query: "
patterns:
  - '(?:(?P<at>\d\d-\w{3}-\d{4} [\d:]{8})\S* (?:[\w-]+: )*)?client (?:@\S+ )?(?P<client>[\d.:a-f]+)#\d+.*? query: (?P<name>\S+) IN (?P<type>\w+)(?: response: (?P<code>\w+))?'
fields: {question: [name], query_type: [type], response_code: [code], address: [client], timestamp: [at]}
examples:
  - line: "09-Jan-2031 08:00:00.043 queries: info: client @0x7f00 10.1.1.1#5000 (a.test): view lan: query: a.test IN AAAA +E(0) (10.0.0.1)"
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown https://a.test
  - line: "Jan  9 08:00:00 ns named[7]: client 10.1.1.1#5000 UDP: query: a.test IN A response: NXDOMAIN +ED"
  - line: "Jan  9 08:00:00 ns named[7]: client 10.1.1.1#5000: query: a.test IN MX + (10.0.0.1)"
---
# A response policy zone's rewrite. Infoblox wraps it in CEF.
name: BIND
syntax: text
signature: " rewrite "
patterns:
  - '(?:(?P<at>\d\d-\w{3}-\d{4} [\d:]{8})\S* (?:[\w-]+: )*)?client (?:@\S+ )?(?P<client>[\d.:a-f]+)#\d+.*?: rpz \S+ (?P<policy>\S+) rewrite (?P<name>[^/ ]+)(?:/(?P<type>\w+))?'
fields: {question: [name], query_type: [type], address: [client], action: [policy], timestamp: [at]}
actions: {PASSTHRU: allowed, TCP-ONLY: none, "*": blocked}
examples:
  - line: "Jan  9 08:00:00 ns named[7]: client 10.1.1.1#5000 (a.test): rpz QNAME NXDOMAIN rewrite a.test/A/IN via a.test.feed"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test
