# Zscaler's default CSV feed, which has no header. Releases differ in the numbers before the classes.
# A login without an @ is a whole location's.
name: Zscaler
syntax: text
signature: '","'
patterns:
  - '"(?P<at>\w{3} \w{3} +\d+ [\d:]{8} \d{4})","(?:(?P<login>[^"@]+@[^"]+)|[^"]*)","(?P<scheme>[A-Z_]+)","(?P<target>.*?)","(?P<verdict>Allowed|Blocked|Cautioned)","[^"]*","[^"]*"(?:,"\d+")+,"(?P<class>[^"]*)","(?P<group>[^"]*)","(?P<kind>[^"]*)","(?P<malware>[^"]*)".*?,"(?P<client>[\d.]{7,}|[\da-f]*:[\da-f:]+)","[^"]*","(?P<verb>[A-Z]*)"'
fields:
  url: [target]
  protocol: [scheme]
  user: [login]
  address: [client]
  method: [verb]
  action: [verdict]
  category: [kind, group, class]
  threat: [malware]
  timestamp: [at]
actions: {Cautioned: blocked}
examples:
  - line: >-
      "Thu Jan  9 08:00:00 2031","Branch","HTTP","a.test/x","Blocked","General Browsing","General Browsing","72","140","0","0","Productivity
      Loss","Shopping","Online Shopping","None","None","0","None","None","Branch","Sales","10.1.1.1","192.0.2.1","GET","403"
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x (Online Shopping)
