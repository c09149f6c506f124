signatures:
  - {name: netskope, kind: filter-block, body: NS_APP_CATEGORY}
