# SquidGuard, the web filter of pfSense. The proxy of pfSense and OPNsense is Squid.
name: SquidGuard
syntax: text
signature: " Request("
patterns: ['Request\([^/]*/(?P<list>[^/]*)/[^)]*\) (?P<target>\S+) (?P<client>[^/ ]+)/\S* (?P<login>\S+) (?P<verb>[A-Z]+) (?P<verdict>[A-Z]+)']
fields: {url: [target], address: [client], user: [login], method: [verb], action: [verdict], category: [list]}
examples:
  - line: 2031-01-09 08:00:00 [7] Request(default/blk_BL_spyware/-) a.test:443 10.1.1.1/pc - CONNECT REDIRECT
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat https://a.test:443 (blk_BL_spyware)
