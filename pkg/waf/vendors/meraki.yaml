signatures:
  - {name: meraki, kind: filter-block, location: "*://wired.meraki.com*/blocked.cgi*"}
  - {name: meraki, kind: filter-block, body: "This website is blocked by your network operator"}
