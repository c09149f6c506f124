# Barracuda Web Security Gateway's web traffic syslog.
name: Barracuda
syntax: text
signature: " BYF "
patterns:
  - '(?P<at>\d{10}) \d+ (?P<client>\S+) \S+ \S+ \S+ (?P<target>\S+) \d+ BYF (?P<verdict>\w+) (?P<reason>\w+)(?:.*? (?P<class>\S+) (?:\[(?:ANON|(?P<login>[^\]]*))\]|ANON))?'
fields: {url: [target], address: [client], user: [login], action: [verdict, reason], category: [class], timestamp: [at]}
actions: {DETECTED: threat, VIRUS: threat, SPYWARE: threat, CLEAN: none}
examples:
  - line: >-
      Jan  9 08:00:00 gw http_scan[4]: 1925712000 1 10.1.1.1 192.0.2.1 text/html 10.1.1.1 http://a.test/x 284
      BYF ALLOWED CLEAN  2 1 1 0 4 (-) 0 - 0 - 0 a.test news [ann]  http://r.test/ r.test sports 0
    want: 2031-01-09T08:00:00Z ann allowed http://a.test/x (news)
  - line: >-
      gw http_scan[4]: 1925712000 1 10.1.1.1 192.0.2.1 - 10.1.1.1 http://a.test/x.exe 0
      BYF BLOCKED VIRUS stream=>Test FOUND 2 0 0 0 0 - 0 - 0 - 0 a.test - ANON
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x.exe
