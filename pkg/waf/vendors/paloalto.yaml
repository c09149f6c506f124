signatures:
  - {name: paloalto, kind: filter-block, location: ["*/php/urlblock.php*", "*/php/urladmin.php*"]}
  - {name: paloalto-portal, kind: filter-block, location: ["*:6081/php/uid.php*", "*:6082/php/uid.php*"]}
  - name: paloalto
    kind: filter-block
    any: ["has been blocked in accordance with company policy", "Access to the application you were trying to use has been blocked", "Download of virus/spyware blocked"]
sinkholes: [198.135.184.22, 72.5.65.111, 71.19.152.112]
