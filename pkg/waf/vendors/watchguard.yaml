signatures:
  - {name: watchguard, kind: filter-block, any: [Request denied by WatchGuard HTTP, Response denied by WatchGuard HTTP]}
