signatures:
  - {name: juniper, kind: filter-block, title: Juniper Web Filtering}
