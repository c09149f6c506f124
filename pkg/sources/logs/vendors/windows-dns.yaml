# Windows DNS Server's debug log. Only received questions count: a sent one's address is another server's.
name: Windows DNS
syntax: text
signature: " PACKET "
patterns:
  - '(?P<at>\d+[./-]\d+[./-]\d+ [\d:]+(?: [AaPp]\.?[Mm]\.?)?) \w+ PACKET +\w+ \w+ Rcv (?P<client>\S+) +\w+ +Q \[[^\]]*\] (?P<type>\w+) +(?P<name>\S+)'
  - ' PACKET +\w+ (?:UDP|TCP) (?:Snd|Rcv) '
fields: {question: [name], query_type: [type], address: [client], timestamp: [at]}
examples:
  - line: 1/19/2031 8:00:00 AM 0D48 PACKET  000000000181D1C0 UDP Rcv 10.1.1.1    0c6b   Q [0001   D   NOERROR] A      (3)www(1)a(4)test(0)
    want: 2031-01-19T08:00:00Z 10.1.1.1 unknown https://www.a.test
  - line: 1/19/2031 8:00:00 AM 0D48 PACKET  000000000181D1C0 UDP Rcv 192.0.2.53  0c6b R Q [8081   DR  NOERROR] A      (1)a(4)test(0)
