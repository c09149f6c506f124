# Cato Networks' events feed.
name: Cato
syntax: json
signature: event_sub_type
fields:
  url: [url]
  host: [domain_name]
  port: [dest_port]
  user: [vpn_user_email, user_name]
  address: [src_ip]
  method: [http_request_method]
  action: [action]
  category: [categories]
  timestamp: [time, event_time, time_str]
actions: {Prompt: blocked, RBI: allowed}
records:
  - {kind: request, when: {event_sub_type: Internet Firewall}}
  - {kind: threat, when: {event_sub_type: IPS}}
  - {kind: threat, when: {event_sub_type: DNS Protection}}
  - {kind: threat, when: {event_sub_type: Anti Malware, action: Block}}
  - {kind: threat, when: {event_sub_type: NG Anti Malware, action: Block}}
examples:
  - line: '{"time":"1925712000000","event_type":"Security","event_sub_type":"Internet Firewall","action":"Prompt","src_ip":"10.1.1.1","dest_port":"443","domain_name":"a.test"}'
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test
  - line: '{"event_type":"Security","event_sub_type":"WAN Firewall","src_ip":"10.1.1.1","domain_name":"files.corp.test"}'
