# WatchGuard Firebox's HTTP and HTTPS proxies.
name: WatchGuard
syntax: pairs
signature: msg_id
followed_by: " tcp "
patterns: ['msg_id="[^"]+" (?P<verdict>\w+) .*?tcp (?P<client>[\d.:a-f]+) [\d.:a-f]+ \d+ (?P<port>\d+) ']
fields:
  host: [dstname, host]
  server_name: [sni]
  path: [arg, path]
  port: [port]
  user: [src_user]
  address: [client]
  method: [op]
  action: [verdict]
  category: [cats]
records:
  - {kind: threat, when: {virus: "*"}}
  - {kind: threat, when: {signature_name: "*"}}
  - {kind: threat, when: {msg_id: 1AFF-002C}} # bad reputation
  - {kind: request, when: {msg_id: 1AFF-*}}
  - {kind: request, when: {msg_id: 2CFF-*}}
  - {kind: request, when: {msg: HTTP*}}
examples:
  - line: >-
      <142>Jan  9 08:00:00 box (2031-01-09T08:00:00) http-proxy[7]: msg_id="1AFF-0024" Allow 1-Trusted 0-External tcp
      10.1.1.1 192.0.2.1 5000 80 msg="HTTP request" op="GET" dstname="a.test" arg="/x" (HTTP-proxy-00)
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed http://a.test/x
  - line: >-
      Jan  9 08:00:00 box http-proxy[7]: msg_id="1AFF-0028" Deny 1-Trusted 0-External tcp 10.1.1.1 192.0.2.1 5000 80
      msg="ProxyDrop: HTTP Virus found" virus="Test" host="a.test" path="/x.exe" (HTTP-proxy-00)
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x.exe
  - line: >-
      Jan  9 08:00:00 box https-proxy[7]: msg_id="2CFF-0000" Allow 1-Trusted 0-External tcp 10.1.1.1 192.0.2.1 5000 443
      msg="HTTPS Request" sni="a.test" cn="cn.test" (HTTPS-proxy-00)
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown https://a.test
---
name: WatchGuard
syntax: cef
signature: WatchGuard|
fields:
  host: [dstname, host]
  server_name: [sni]
  path: [arg, path]
  port: [dstPort]
  user: [src_user, usrName]
  address: [src]
  method: [op]
  action: [disp]
  category: [cats]
  threat: [virus, signature_name]
records:
  - {kind: request, when: {proxy_act: HTTP*}}
  - {kind: request, when: {op: "*"}}
  - {kind: request, when: {sni: "*"}}
examples:
  - line: "Jan  9 08:00:00 box LEEF:1.0|WatchGuard|XTM|12.8|1AFF0021|disp=Deny\tsrc=10.1.1.1\tdstPort=443\tcats=Games\top=GET\tdstname=a.test\targ=/x\taction=Rule"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test/x (Games)
