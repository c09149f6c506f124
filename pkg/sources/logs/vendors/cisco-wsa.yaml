# Cisco Secure Web Appliance. Its access log is Squid's, followed by a decision tag and the scanners' verdicts.
name: Cisco Secure Web Appliance
syntax: text
signature: " <"
patterns:
  - '(?P<at>\d{10})\.\d{3} +\d+ (?P<client>\S+) (?P<result>\w+/\d+) \d+ (?:TCP_)?(?P<verb>\S+) (?P<target>\S+) (?:"(?P<login>[^"]*)"|\S+) \S+ \S+ (?P<tag>[A-Z]\w*)\S* <"?(?P<class>[^,">]*)(?:.*,\d+,"(?P<virus>[^"-][^"]*)",\d+,\d,")?'
fields: {url: [target], address: [client], user: [login], method: [verb], action: [tag], category: [class], threat: [virus], timestamp: [at]}
actions:
  DEFAULT_CASE*: allowed
  ALLOW_*: allowed
  MONITOR_*: allowed
  PASSTHRU_*: allowed
  DECRYPT_*: none
  OTHER*: none
  NO_AUTHORIZATION*: blocked
  BLOCK_AMW*: threat
  BLOCK_AMP*: threat
  BLOCK_WBRS*: threat
  DROP_WBRS*: threat
  MONITOR_AMW*: threat
records:
  - {kind: blocked, when: {result: TCP_DENIED/403}}
  - {kind: request}
examples:
  - line: >-
      1925712000.120 40 10.1.1.1 TCP_MISS/200 811 CONNECT tunnel://a.test:443/ "CORP\ann@realm" DIRECT/a.test -
      PASSTHRU_WEBCAT_7-Staff-NONE <IW_shop,6.1> -
    want: 2031-01-09T08:00:00Z CORP\ann@realm allowed https://a.test:443 (IW_shop)
  - line: >-
      1925712000.120 40 10.1.1.1 TCP_DENIED/403 0 GET http://a.test/x - NONE/- -
      BLOCK_WBRS_12-Staff-NONE <"nc",-7.1> -
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x (nc)
  # A malicious file's name follows the verdict of its reputation, whatever the decision tag.
  - line: >-
      1925712000.120 40 10.1.1.1 TCP_MISS/200 9 GET http://a.test/x - DIRECT/a.test text/plain
      DEFAULT_CASE_12-Staff-NONE <IW_comp,6.9,"-",37,"W32.Test",33,0,"x.pdf","fd5e"> -
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat http://a.test/x (IW_comp)
---
name: Cisco Secure Web Appliance
syntax: table
signature: x-acltag
fields: {action: [x-acltag], category: [x-webcat-code-full, x-webcat-code-abbr]}
actions:
  DEFAULT_CASE*: allowed
  ALLOW_*: allowed
  MONITOR_*: allowed
  PASSTHRU_*: allowed
  DECRYPT_*: none
  OTHER*: none
  NO_AUTHORIZATION*: blocked
  BLOCK_AMW*: threat
  BLOCK_AMP*: threat
  BLOCK_WBRS*: threat
  DROP_WBRS*: threat
  MONITOR_AMW*: threat
examples:
  - line: |
      #Fields: timestamp c-ip cs-method cs-url x-acltag
      1925712000.120 10.1.1.1 GET http://a.test/x BLOCK_WEBCAT_12-Staff
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x
