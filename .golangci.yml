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
      # A package imports only lower layers. The layers are drawn in docs/architecture.md.
      rules:
        ground:
          list-mode: lax
          files: ["**/pkg/fault/*.go", "**/pkg/result/*.go", "**/pkg/stats/*.go", "**/pkg/normalize/*.go", "**/pkg/netpath/*.go", "**/pkg/input/*.go", "**/pkg/secret/*.go", "!$test"]
          deny: &ours [{pkg: pure.example/pure/, desc: import only lower layers}]
          allow:
            - pure.example/pure/pkg/secret
            - pure.example/pure/pkg/fault
        redact:
          list-mode: lax
          files: ["**/pkg/redact/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/pkg/fault
            - pure.example/pure/pkg/netpath
            - pure.example/pure/pkg/normalize
        record:
          list-mode: lax
          files: ["**/pkg/record/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/pkg/fault
            - pure.example/pure/pkg/netpath
            - pure.example/pure/pkg/normalize
            - pure.example/pure/pkg/redact
            - pure.example/pure/pkg/result
            - pure.example/pure/pkg/stats
        parts:
          list-mode: lax
          files: ["**/pkg/sources/*.go", "**/pkg/gate/*.go", "**/pkg/harm/*.go", "**/pkg/filter/*.go", "**/pkg/expect/*.go", "**/pkg/category/*.go", "**/pkg/waf/*.go", "**/pkg/probe/*.go", "**/pkg/sanitize/*.go", "**/internal/store/*.go", "**/internal/term/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/pkg/fault
            - pure.example/pure/pkg/netpath
            - pure.example/pure/pkg/normalize
            - pure.example/pure/pkg/record
            - pure.example/pure/pkg/redact
            - pure.example/pure/pkg/result
            - pure.example/pure/pkg/stats
        visits:
          list-mode: lax
          files: ["**/pkg/fetch/*.go", "**/pkg/browser/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/pkg/fault
            - pure.example/pure/pkg/filter
            - pure.example/pure/pkg/harm
            - pure.example/pure/pkg/gate
            - pure.example/pure/pkg/expect
            - pure.example/pure/pkg/category
            - pure.example/pure/pkg/netpath
            - pure.example/pure/pkg/normalize
            - pure.example/pure/pkg/probe
            - pure.example/pure/pkg/record
            - pure.example/pure/pkg/redact
            - pure.example/pure/pkg/result
            - pure.example/pure/pkg/stats
            - pure.example/pure/pkg/sanitize
            - pure.example/pure/pkg/sources$
            - pure.example/pure/pkg/summary
            - pure.example/pure/pkg/waf
        stages:
          list-mode: lax
          files: ["**/pkg/sources/*/*.go", "**/pkg/catalog/*.go", "**/pkg/pvi/*.go", "**/pkg/watch/*.go", "**/pkg/pvp/*.go", "**/pkg/diff/*.go", "**/pkg/summary/*.go", "**/pkg/plan/*.go", "**/pkg/piepa/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/pkg/browser
            - pure.example/pure/pkg/fault
            - pure.example/pure/pkg/fetch
            - pure.example/pure/pkg/filter
            - pure.example/pure/pkg/harm
            - pure.example/pure/pkg/gate
            - pure.example/pure/pkg/expect
            - pure.example/pure/pkg/category
            - pure.example/pure/pkg/netpath
            - pure.example/pure/pkg/normalize
            - pure.example/pure/pkg/probe
            - pure.example/pure/pkg/record
            - pure.example/pure/pkg/redact
            - pure.example/pure/pkg/result
            - pure.example/pure/pkg/stats
            - pure.example/pure/pkg/sanitize
            - pure.example/pure/pkg/sources$
            - pure.example/pure/pkg/summary
            - pure.example/pure/pkg/waf
        back-ends:
          list-mode: lax
          files: ["**/pkg/piepa/*/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/pkg/browser
            - pure.example/pure/pkg/fault
            - pure.example/pure/pkg/fetch
            - pure.example/pure/pkg/filter
            - pure.example/pure/pkg/harm
            - pure.example/pure/pkg/gate
            - pure.example/pure/pkg/expect
            - pure.example/pure/pkg/category
            - pure.example/pure/pkg/netpath
            - pure.example/pure/pkg/normalize
            - pure.example/pure/pkg/piepa$
            - pure.example/pure/pkg/probe
            - pure.example/pure/pkg/record
            - pure.example/pure/pkg/redact
            - pure.example/pure/pkg/result
            - pure.example/pure/pkg/stats
            - pure.example/pure/pkg/sanitize
            - pure.example/pure/pkg/sources$
            - pure.example/pure/pkg/summary
            - pure.example/pure/pkg/waf
        outputs:
          list-mode: lax
          files: ["**/internal/config/*.go", "**/pkg/engine/*.go", "**/pkg/report/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/internal/term
            - pure.example/pure/pkg/
        app:
          list-mode: lax
          files: ["**/internal/app/*.go", "!$test"]
          deny: *ours
          allow:
            - pure.example/pure/internal/config
            - pure.example/pure/pkg/input
            - pure.example/pure/pkg/secret
            - pure.example/pure/internal/store
            - pure.example/pure/internal/term
            - pure.example/pure/pkg/
        no-lab-in-pure:
          list-mode: lax
          files: ["**/cmd/pure/*.go", "!$test"]
          deny: [{pkg: pure.example/pure/internal/lab, desc: fixtures are never linked into pure}]
