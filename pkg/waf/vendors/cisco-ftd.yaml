signatures:
  - {name: cisco-ftd, kind: filter-block, body: "You are attempting to access a forbidden site."}
