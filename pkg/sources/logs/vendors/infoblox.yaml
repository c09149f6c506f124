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
