signatures:
  - {name: paloalto, kind: filter-block, location: ["*/php/urlblock.php*", "*/php/urladmin.php*", "*:6081/php/uid.php*", "*:6082/php/uid.php*"]}
  - name: paloalto
    kind: filter-block
    any: ["has been blocked in accordance with company policy", "Access to the application you were trying to use has been blocked", "Download of virus/spyware blocked"]
