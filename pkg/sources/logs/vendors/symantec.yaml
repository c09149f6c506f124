# Symantec ProxySG, now Edge SWG, and its cloud service. PROXIED means that no category was looked up.
name: Symantec ProxySG
syntax: table
signature: sc-filter-result
fields: {action: [sc-filter-result], threat: [x-virus-id]}
actions: {OBSERVED: allowed, PROXIED: allowed, DENIED: blocked}
examples:
  - line: |
      #Fields: date time c-ip cs-userdn sc-filter-result cs-categories s-action cs-method cs-uri-scheme cs-host cs-uri-port cs-uri-path cs-uri-query x-virus-id
      2031-01-09 08:00:00 10.1.1.1 - PROXIED "News/Media" TCP_NC_MISS GET http a.test 8080 /x ?y=1 -
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed http://a.test:8080/x?y=1 (News/Media)
  - line: |
      #Fields: date time c-ip sc-filter-result cs-categories cs-method cs-uri-scheme cs-host cs-uri-port cs-uri-path
      2031-01-09 08:00:00 10.1.1.1 DENIED "Malicious Sources/Malnets" CONNECT tcp a.test 8443 /
    want: 2031-01-09T08:00:00Z 10.1.1.1 threat https://a.test:8443 (Malicious Sources/Malnets)
