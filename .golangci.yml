version: "2"
run:
  build-tags: [bench, corpus, lab, manual]
  timeout: 20m
formatters:
  enable: [gofmt]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nilnesserr, nolintlint, revive, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [common-false-positives, std-error-handling]
    rules:
      # staticcheck does not know this option of our JSON library.
      - {linters: [staticcheck], text: "unknown `embed` tag option"}
  settings:
    misspell:
      ignore-rules: [sair, verifi]
    staticcheck:
      # ST1005: an error's second line is the remedy, written as a sentence.
      checks: [all, -ST1005, -QF1001, -QF1008]
    revive:
      rules:
        - {name: exported, arguments: [disable-stuttering-check]}
        - {name: context-as-argument, arguments: [{allow-types-before: "*testing.T,*testing.B,testing.TB"}]}
        - {name: indent-error-flow}
        - {name: receiver-naming}
        - {name: unreachable-code}
        - {name: var-naming}
    depguard:
      rules:
        pkg-never-imports-internal:
          list-mode: lax
          files: ["**/pkg/**/*.go", "!$test"]
          deny: [{pkg: pure.example/pure/internal/, desc: pkg knows no store or config or terminal}]
