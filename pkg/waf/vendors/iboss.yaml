signatures:
  - {name: iboss, kind: filter-block, location: "*/ibreports/ibp/bp.html*"}
  - {name: iboss, kind: filter-block, body: /ibreports/ibp/bp.html}
