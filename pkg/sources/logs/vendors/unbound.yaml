# Unbound, the resolver of pfSense and OPNsense: its queries, replies, local zones and response policy zones.
name: Unbound
syntax: text
signature: unbound
patterns:
  - '(?:\[(?P<at>\d{10})\] )?unbound.*? info: (?P<policy>rpz): applied (?:\[[^\]]*\] )?\S+ (?P<rule>\S+) (?P<client>[\d.:a-f]+)@\d+ (?P<name>\S+) (?P<type>\w+) IN'
  - '(?:\[(?P<at>\d{10})\] )?unbound.*? info: \S+ (?P<rule>\w+) (?P<client>[\d.:a-f]+)@\d+ (?P<name>\S+) (?P<type>\w+) IN'
  - '(?:\[(?P<at>\d{10})\] )?unbound.*? (?:info|query|reply): (?P<client>[\d.:a-f]+) (?P<name>\S+) (?P<type>\w+) IN(?: (?P<code>\w+))?'
fields: {question: [name], query_type: [type], response_code: [code], address: [client], action: [rule], timestamp: [at]}
actions: {rpz-passthru: allowed, inform: none, transparent: none, typetransparent: none, always_transparent: none, "*": blocked}
examples:
  - line: "Jan  9 08:00:00 gw unbound[7]: [7:0] info: 10.1.1.1 a.test. A IN"
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown https://a.test
  - line: "[1925712000] unbound[7:0] info: rpz: applied [ads] a.test. rpz-nxdomain 10.1.1.1@5000 a.test. A IN"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test
  - line: "[1925712000] unbound[7:0] info: a.test. always_nxdomain 10.1.1.1@5000 www.a.test. A IN"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://www.a.test
  - line: "[1925712000] unbound[7:0] reply: 10.1.1.1 a.test. A IN NXDOMAIN 0.01 0 90"
