signatures:
  - {name: sophos, kind: filter-block, location: ["*/ips/block/webcat*", "*:8090/ips/block/*", "*:8090/ips/warn*"]}
  - {name: sophos, kind: filter-block, body: [Powered by, UTM Web Protection]}
