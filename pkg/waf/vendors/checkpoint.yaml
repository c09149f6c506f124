signatures:
  - {name: checkpoint, kind: filter-block, location: "*/UserCheck/PortalMain*"}
  - {name: checkpoint, kind: filter-block, title: Check Point UserCheck, body: /UserCheck/, max_text: 5000}
