# SonicWall SonicOS, in its default and enhanced syslog formats. m is the number of the message.
name: SonicWall
syntax: pairs
signature: sn
followed_by: " fw="
patterns: [' dst=[\d.]+:(?P<port>\d+)']
fields:
  host: [dstname]
  path: [arg]
  port: [port]
  protocol: [proto]
  user: [usr]
  address: [src]
  method: [op]
  category: [Category]
  timestamp: [time]
methods: {0: "-", 1: GET, 2: POST, 3: HEAD}
records:
  - {kind: blocked, when: {m: 14}} # web site access denied
  - {kind: threat, when: {m: 809}} # gateway anti-virus
  - {kind: blocked, when: {m: 97, fw_action: drop}}
  - {kind: allowed, when: {m: 97}} # web site hit
  - {kind: allowed, when: {m: 16}} # web site access allowed
examples:
  - line: >-
      <134>id=firewall sn=0040100000AA time="2031-01-09 08:00:00 UTC" fw=192.0.2.9 m=97 src=10.1.1.1:5000:X0
      dst=192.0.2.1:443:X1 proto=tcp/https op=1 dstname=a.test arg=/x Category="News"
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed https://a.test/x (News)
  - line: id=fw sn=0040 time="2031-01-09 08:00:00" fw=192.0.2.9 m=14 src=10.1.1.1:5000:X0 dst=192.0.2.1:80:X1 dstname=a.test arg=/x
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x
  # In other messages dstname is a device.
  - line: id=fw sn=0040 time="2031-01-09 08:00:00" fw=192.0.2.9 m=98 src=10.1.1.1:5000:X0 dstname=printer.corp.test
---
# Its ArcSight format, in which cat is a number.
name: SonicWall
syntax: cef
signature: SonicWall|
patterns: ['\|SonicWall\|[^|]*\|[^|]*\|(?P<m>\d+)\|(?:.* Category[-=]"(?P<class>[^"]*)")?']
fields: {url: [request], port: [dpt], protocol: [proto], user: [susr], address: [src], category: [class], timestamp: [rt]}
records:
  - {kind: blocked, when: {m: 14}}
  - {kind: threat, when: {m: 809}}
  - {kind: blocked, when: {m: 97, fw_action: drop}}
  - {kind: allowed, when: {m: 97}}
examples:
  - line: >-
      Jan  9 08:00:00 fw CEF:0|SonicWall|NSa|7.0|97|Syslog Website Accessed|4|cat=1024 src=10.1.1.1 dpt=443
      proto=tcp/https request=a.test/x reason=22 Category-"Games" fw_action="drop"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test/x (Games)
