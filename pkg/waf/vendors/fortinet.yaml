signatures:
  - {name: fortinet, kind: filter-block, location: ["*:8008/XX/YY/ZZ/*", "*:8010/XX/YY/ZZ/*", "*:8015/XX/YY/ZZ/*", "*:8008/warn*", "*:8010/warn*", "*:8015/warn*"]}
  - {name: fortinet-portal, kind: filter-block, location: "*/fgtauth?*"}
  - {name: fortinet, kind: filter-block, title: ["Web Filter Violation", "Web Filter Block Override", "Application Control Violation", "FortiGuard Intrusion Prevention*"]}
  - {name: fortinet, kind: filter-block, any: [":8008/XX/YY/ZZ/", "FortiGuard Intrusion Prevention - Access Blocked", "in violation of your internet usage policy", "in violation of your Internet usage policy"]}
sinkholes: [208.91.112.55, "2001:cdba::3257:9652", "2620:101:9000:53::55"]
