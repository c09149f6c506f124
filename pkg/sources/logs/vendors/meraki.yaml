# Cisco Meraki MX and MR. A "urls" line holds no verdict, and writes "/..." for the path of HTTPS.
name: Cisco Meraki
syntax: text
signature: " urls src="
patterns:
  - '(?:(?P<at>\d{10})\.\d+ )?\S+ urls src=.*? request: (?P<verb>\S+) (?:(?P<target>https?://[^/ ]+)/?\.\.\.$|(?P<whole>\S+))'
fields: {url: [target, whole], address: [src], user: [user], method: [verb], timestamp: [at]}
examples:
  - line: "<134>1 1925712000.1 mx urls src=10.1.1.1:5000 dst=192.0.2.1:443 mac=02:00:00:00:00:02 request: UNKNOWN https://a.test/..."
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown https://a.test
  - line: "<134>1 1925712000.1 mx urls src=10.1.1.1:5000 dst=192.0.2.1:80 agent='curl' request: GET http://a.test/x?y=1"
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown http://a.test/x?y=1
---
name: Cisco Meraki
syntax: text
signature: " content_filtering_block "
patterns:
  - '(?:(?P<at>\d{10})\.\d+ )?\S+ events content_filtering_block url=''(?:(?P<target>https?://[^/ ]+)/?\.\.\.''|)'
fields: {url: [target, url], user: [user], category: [category0, category1], timestamp: [at]}
records: [{kind: blocked}]
examples:
  - line: <134>1 1925712000.1 mx events content_filtering_block url='https://a.test/...' category0='Games' server='192.0.2.1:443'
    want: 2031-01-09T08:00:00Z  blocked https://a.test (Games)
---
name: Cisco Meraki
syntax: text
signature: " security_filtering_file_scanned "
patterns: ['(?:(?P<at>\d{10})\.\d+ )?\S+ security_event security_filtering_file_scanned ']
fields: {url: [url], address: [src], timestamp: [at]}
records: [{kind: threat, when: {disposition: malicious}}]
examples:
  - line: >-
      1925712000.1 mx security_event security_filtering_file_scanned url=http://a.test/x.exe src=10.1.1.1:5000
      name='Test' disposition=malicious action=block
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x.exe
