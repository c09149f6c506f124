signatures:
  - {name: barracuda, kind: filter-block, status: 403, header: {server: "Barracuda/NGFirewall*"}}
  - {name: barracuda, kind: filter-block, any: [blocked by Barracuda Web]}
