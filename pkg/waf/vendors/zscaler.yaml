signatures:
  - {name: zscaler, kind: filter-block, location: "*://gateway.zscaler*.net*"}
  - {name: zscaler, kind: proxy-error, title: Internet Security by Zscaler, any: ["load the page", "Error Code:"]}
  - {name: zscaler, kind: filter-block, title: Internet Security by Zscaler, max_text: 5000}
