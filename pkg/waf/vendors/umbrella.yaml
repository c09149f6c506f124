signatures:
  - {name: umbrella, kind: filter-block, location: ["*://block.opendns.com/*", "*://malware.opendns.com/*", "*://phish.opendns.com/*"]}
  - {name: umbrella, kind: filter-block, any: ["block.opendns.com/?url=", "is blocked due to content filtering", "is blocked due to a security threat", "is blocked due to a phishing threat"]}
