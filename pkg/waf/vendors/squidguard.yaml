signatures:
  - {name: squidguard, kind: filter-block, location: "*squidGuard.cgi?*"}
