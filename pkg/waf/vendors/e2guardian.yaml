# Its pages all have the status 200, and one title serves for a block and for a failed handshake.
signatures:
  - {name: e2guardian, kind: proxy-error, title: E2Guardian - Unable to load website}
  - name: e2guardian
    kind: proxy-error
    title: E2Guardian - Access Denied
    any: [supplied by server, ssl connection, SSL certificate does not match]
  - {name: e2guardian, kind: filter-block, title: ["E2Guardian - *", "DansGuardian - *"]}
detail: "Certificate supplied by server was not valid|Servers SSL certificate does not match|No SSL certificate supplied|(n[eo]gotiate|open) ssl connection|The site requested does not exist|DNS service failure"
signs:
  dns-failed: [The site requested does not exist, DNS service failure]
  tls-failed: ["*ertificate supplied*", "* ssl connection", Servers SSL certificate does not match]
  certificate-rejected: Certificate supplied by server was not valid
  certificate-name: Servers SSL certificate does not match
