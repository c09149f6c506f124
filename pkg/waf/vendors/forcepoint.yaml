signatures:
  - {name: forcepoint, kind: filter-block, location: "*:15871/cgi-bin/blockpage.cgi*"}
  - {name: forcepoint, kind: filter-block, body: ":15871/cgi-bin/block"}
