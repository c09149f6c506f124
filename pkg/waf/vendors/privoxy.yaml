signatures:
  - {name: privoxy, kind: filter-block, title: ["Request blocked (Privoxy@*", "Untrusted URL (Privoxy@*"], max_text: 5000}
  - {name: privoxy, kind: proxy-error, title: "* (Privoxy@*", max_text: 5000}
  - {name: privoxy, kind: proxy-error, title: Server certificate verification failed, body: Privoxy, max_text: 50000}
detail: "The certificate validity (has expired|starts in the future)|The certificate Common Name|The certificate is (not correctly )?signed|The certificate has been revoked|Connect failed|No such domain"
signs:
  dns-failed: No such domain
  tls-failed: "The certificate *"
  certificate-rejected: "The certificate *"
  certificate-expired: "The certificate validity *"
  certificate-name: The certificate Common Name
  connect-or-tls-failed: Connect failed
