# Netskope's events and alerts, in which hostname is the user's computer, and its transaction log.
name: Netskope
syntax: json
signature: _insertion_epoch_timestamp
fields:
  url: [url, page]
  host: [domain]
  port: [dstport]
  user: [user]
  address: [userip, srcip]
  action: [action]
  category: [category, appcategory, other_categories, malsite_category]
  threat: [malware_name]
  timestamp: [timestamp]
actions: {useralert: blocked, justify: allowed, bypass: allowed}
records:
  - {kind: threat, when: {alert_type: malsite}}
  - {kind: threat, when: {alert_type: malware}}
  - {kind: request}
examples:
  - line: >-
      {"_insertion_epoch_timestamp":1925712009,"timestamp":1925712000,"user":"ann@corp.test","hostname":"ann-pc.corp.test",
      "url":"a.test/x","dstport":443,"action":"block","category":"Games"}
    want: 2031-01-09T08:00:00Z ann@corp.test blocked https://a.test/x (Games)
  - line: '{"_insertion_epoch_timestamp":1925712009,"user":"ann@corp.test","hostname":"ann-pc.corp.test"}'
---
name: Netskope
syntax: table
signature: x-cs-access-method
fields:
  url: [x-cs-url]
  server_name: [x-cs-sni]
  address: [x-cs-src-ip, x-cs-userip]
  action: [x-policy-action]
  category: [x-category, x-other-category]
actions: {allow_default: allowed, useralert: blocked, NotChecked: none, NotAvailable: none}
examples:
  - line: |
      #Fields: date time c-ip cs-method cs-uri-scheme cs-host cs-uri x-cs-access-method x-category x-policy-action
      2031-01-09 08:00:00 10.1.1.1 GET https a.test /x Client "Online Ads" allow_default
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed https://a.test/x (Online Ads)
---
name: Netskope
syntax: json
signature: x-cs-access-method
fields:
  url: [x-cs-url]
  host: [cs-host]
  port: [cs-uri-port]
  user: [cs-username]
  address: [x-cs-userip, c-ip]
  method: [cs-method]
  action: [x-policy-action]
  category: [x-category, x-other-category]
  date: [date]
  time: [time]
actions: {allow_default: allowed, useralert: blocked, NotChecked: none, NotAvailable: none}
examples:
  - line: >-
      {"c-ip":"10.1.1.1","cs-host":"a.test","cs-method":"GET","date":"2031-01-09","time":"08:00:00","x-category":"Games",
      "x-cs-access-method":"Client","x-cs-url":"https://a.test/x","x-policy-action":"block"}
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test/x (Games)
