# dnsmasq and Pi-hole. A block is a line of its own, after the question.
name: dnsmasq and Pi-hole
syntax: text
signature: dnsmasq
patterns:
  - 'dnsmasq.*? query\[(?P<type>[^\]]+)\] (?P<name>\S+) from (?P<client>\S+)'
  - 'dnsmasq.*? (?P<rule>gravity blocked|\w+ blacklisted|\w+ denied|blocked upstream[a-zA-Z ]*?) (?P<name>\S+\.\S+) is '
  - 'dnsmasq.*? (?P<rule>config|/\S+) (?P<name>\S+) is (?:0\.0\.0\.0|::|NXDOMAIN)$'
  - 'dnsmasq\S*: '
fields: {question: [name], query_type: [type], address: [client], action: [rule]}
actions: {"*": blocked}
examples:
  - line: "Jan  9 08:00:00 dnsmasq[7]: query[AAAA] a.test from 10.1.1.1"
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown https://a.test
  - line: "Jan  9 08:00:00 dnsmasq[7]: gravity blocked a.test is 0.0.0.0"
    want: 2031-01-09T08:00:00Z  blocked https://a.test
  - line: "Jan  9 08:00:00 dnsmasq[7]: reply a.test is 192.0.2.1"
  - line: "Jan  9 08:00:00 dnsmasq[7]: query[PTR] 1.2.0.192.in-addr.arpa from 10.1.1.1"
