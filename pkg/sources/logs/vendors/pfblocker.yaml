# pfBlockerNG, the DNS filter of pfSense, which logs the names that it has blocked.
name: pfBlockerNG
syntax: text
signature: DNSBL-
patterns: ['DNSBL-\w+,(?P<at>[^,]+),(?P<name>[^,]+),(?P<client>[^,]+),[^,]*,[^,]*,(?P<group>[^,]*),']
fields: {question: [name], address: [client], category: [group], timestamp: [at]}
records: [{kind: blocked}]
examples:
  - line: DNSBL-python,Jan 9 08:00:00,a.test,10.1.1.1,Python,DNSBL_A,DNSBL_ADs,a.test,Feed,+
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test (DNSBL_ADs)
