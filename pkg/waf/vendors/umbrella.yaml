signatures:
  - {name: umbrella, kind: filter-block, location: ["*://block.opendns.com/*", "*://malware.opendns.com/*", "*://phish.opendns.com/*"]}
  - {name: umbrella, kind: filter-block, any: ["block.opendns.com/?url=", "is blocked due to content filtering", "is blocked due to a security threat", "is blocked due to a phishing threat"]}
# Its proxy, which passes traffic, has addresses close to these.
sinkholes: [146.112.61.104, 146.112.61.105, 146.112.61.106, 146.112.61.107, 146.112.61.108, 146.112.61.109, 146.112.61.110]
