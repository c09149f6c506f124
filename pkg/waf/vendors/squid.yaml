signatures:
  - {name: squid, kind: filter-block, header: {x-squid-error: "ERR_*DENIED*"}}
  - {name: squid, kind: proxy-error, status: [400, 404, 408, 500, 502, 503, 504], header: {x-squid-error: "*"}}
  - {name: squid, kind: filter-block, any: ["<body id=ERR_ACCESS_DENIED", '<body id="ERR_ACCESS_DENIED']}
  - {name: squid, kind: proxy-error, any: ["<body id=ERR_", '<body id="ERR_']}
error_header: X-Squid-Error
detail: '(SQUID_)?X509_V_ERR_[A-Z_]{1,60}|SQUID_(TLS_)?ERR_[A-Z_]{1,60}(\+TLS_IO_ERR=5|\+TLS_LIB_ERR=A000126)?'
via: (squid
signs:
  denied: "*_DENIED"
  dns-failed: ERR_DNS_FAIL
  tls-failed: ERR_SECURE_CONNECT_FAIL
  certificate-rejected: "*X509_V_ERR*"
  certificate-expired: "*CERT_HAS_EXPIRED"
  certificate-name: "*DOMAIN_MISMATCH"
  site-hung-up: ["*+TLS_IO_ERR=5", "*+TLS_LIB_ERR=A000126"] # OpenSSL's numbers for a reset and an early close
