signatures:
  - {name: mitmproxy, kind: proxy-error, status: [400, 413, 500, 502, 504], header: {server: "mitmproxy *"}}
  - {name: mitmproxy, kind: filter-block, header: {server: "mitmproxy *"}}
detail: "Certificate verify failed: [A-Za-z -]{1,60}|OpenSSL Error|The remote server and mitmproxy cannot agree on a TLS version|The remote server does not speak TLS|Name or service not known"
signs:
  dns-failed: Name or service not known
  tls-failed: ["Certificate verify failed*", OpenSSL Error, "The remote server *TLS*"]
  certificate-rejected: "Certificate verify failed*"
  certificate-expired: ["*certificate has expired*", "*certificate is not yet valid*"]
  certificate-name: "*hostname mismatch*"
