# Juniper SRX's web filter and anti-virus, as structured data and as plain syslog.
name: Juniper SRX
syntax: text
signature: WEBFILTER_URL_
patterns: ['WEBFILTER_URL_(?P<verdict>[A-Z]+)(?:.*? (?P<client>[\d.:a-f]+)\(\d+\) ?-> ?[\d.:a-f]+\((?P<port>\d+)\))?']
fields:
  host: [url]
  path: [obj]
  port: [destination-port, port]
  user: [username]
  address: [source-address, client]
  action: [verdict]
  category: [category]
actions: {REDIRECTED: blocked}
records:
  - {kind: threat, when: {reason: BY_SITE_REPUTATION_HARMFUL}}
  - {kind: request}
examples:
  - line: >-
      <14>1 2031-01-09T08:00:00.000Z srx RT_UTM - WEBFILTER_URL_PERMITTED [junos@2636.1.1.1.2.86 source-address="10.1.1.1"
      destination-port="80" category="N/A" url="a.test" obj="/x" username="N/A"]
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed http://a.test/x
  - line: >-
      Jan  9 08:00:00 srx RT_UTM: WEBFILTER_URL_BLOCKED: WebFilter: ACTION="URL Blocked" 10.1.1.1(5000)->192.0.2.1(80)
      CATEGORY="Enhanced_Malicious_Web_Sites" REASON="BY_PRE_DEFINED" URL=a.test OBJ=/x USERNAME=ann ROLES=staff
    want: 2031-01-09T08:00:00Z ann threat http://a.test/x (Enhanced_Malicious_Web_Sites)
---
name: Juniper SRX
syntax: text
signature: AV_VIRUS_DETECTED
patterns: [AV_VIRUS_DETECTED]
fields: {url: [filename], port: [source-port], address: [destination-address]} # the addresses are the response's
records: [{kind: threat}]
examples:
  - line: >-
      <12>1 2031-01-09T08:00:00.000Z srx RT_UTM - AV_VIRUS_DETECTED_MT [junos@2636.1.1.1.2.40 source-port="80"
      destination-address="10.1.1.1" filename="a.test/x.exe" name="Test"]
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x.exe
