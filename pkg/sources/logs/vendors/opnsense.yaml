# The JSON form of OPNsense's Squid log.
name: OPNsense proxy
syntax: json
signature: labels.request_status
fields:
  url: [url.original]
  user: [user.name]
  address: [source.ip]
  method: [http.request.method]
  timestamp: ["@timestamp"]
records:
  - {kind: request, when: {http.response.body.status_code: 407}}
  - {kind: blocked, when: {labels.request_status: TCP_DENIED*}}
  - {kind: allowed, when: {labels.request_status: TCP_*}}
  - {kind: request}
examples:
  - line: >-
      {"@timestamp":"2031-01-09T08:00:00+0000","http":{"request":{"method":"GET"}},"source":{"ip":"10.1.1.1"},
      "url":{"original":"http://a.test/x"},"labels":{"request_status":"TCP_DENIED"}}
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked http://a.test/x
