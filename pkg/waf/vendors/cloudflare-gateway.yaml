signatures:
  - {name: cloudflare-gateway, kind: filter-block, location: "https://blocked.teams.cloudflare.com*"}
