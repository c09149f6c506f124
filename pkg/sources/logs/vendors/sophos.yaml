# Sophos Firewall, in its legacy and its standard syslog format.
name: Sophos
syntax: pairs
signature: log_type
followed_by: " log_component="
host_never_last: true
fields:
  url: [url]
  host: [domain]
  server_name: [sni]
  port: [dst_port]
  user: [user_name]
  address: [src_ip]
  action: [log_subtype]
  category: [category, http_category]
  timestamp: [timestamp]
  date: [date]
  time: [time]
records:
  - {kind: request, when: {log_type: Content Filtering, log_component: HTTP}}
  # The web filter may have logged the same request as allowed.
  - {kind: threat, when: {log_type: Anti-Virus, log_component: HTTP*}}
  - {kind: handshake, when: {log_type: SSL}}
examples:
  - line: >-
      device_name="SFW" timestamp="2031-01-09T09:00:00+0100" log_type="Content Filtering" log_component="HTTP"
      log_subtype="Denied" http_category=Online Shopping url="http://a.test/x y" exceptions= src_ip=10.1.1.1
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x y (Online Shopping)
  - line: >-
      device="SFW" date=2031-01-09 time=08:00:00 log_type="Anti-Virus" log_component="HTTPS" log_subtype="Virus"
      user_name="ann" url="https://a.test/x.exe" src_ip=10.1.1.1
    want: 2031-01-09T08:00:00Z ann threat https://a.test/x.exe
  - line: >-
      timestamp="2031-01-09T09:00:00+0100" log_type="SSL" log_component="SSL" log_subtype="Decrypt"
      src_ip="10.1.1.1" dst_port=443 sni="a.test"
    want: 2031-01-09T08:00:00Z 10.1.1.1 unknown https://a.test
  # A request to one of the firewall's own web servers is not browsing.
  - line: log_type="WAF" log_component="Web Application Firewall" url="http://a.test/"
  # The end of the line may have cut the host.
  - line: log_type="Content Filtering" log_component="HTTP" log_subtype="Allowed" domain=a.te
