signatures:
  - {name: sonicwall, kind: filter-block, body: "This site has been blocked by the network administrator"}
