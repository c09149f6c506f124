# Stormshield Network Security. Outside web records, dstname is the name of an object.
name: Stormshield
syntax: pairs
signature: startime
fields:
  host: [dstname]
  path: [arg]
  port: [dstport]
  protocol: [proto]
  user: [user]
  address: [src]
  method: [op]
  action: [action]
  category: [cat_site]
  timestamp: [time]
  zone: [tz]
actions: {decrypt: none, nodecrypt: none}
records:
  - {kind: threat, when: {logtype: web, virus: infected}}
  - {kind: request, when: {logtype: web}}
  - {kind: request, when: {logtype: ssl}}
  - {kind: request, when: {logtype: plugin, proto: http*}}
  - {kind: request, when: {logtype: plugin, proto: ssl}}
examples:
  - line: >-
      id=firewall time="2031-01-09 09:00:00" fw="SN1" tz=+0100 startime="2031-01-09 09:00:00" proto=http src=10.1.1.1
      dstport=80 dstname=a.test action=block op=GET cat_site="games" arg="/x" logtype="web"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x (games)
  - line: time="2031-01-09 09:00:00" startime="2031-01-09 09:00:00" src=10.1.1.1 dstname=host_192.0.2.1 logtype="connection"
