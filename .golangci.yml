version: "2"
run:
  build-tags: [bench, corpus, lab, manual]
  timeout: 20m
formatters:
  enable: [gofmt]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, lll, misspell, nilnesserr, nolintlint, revive, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [common-false-positives, std-error-handling]
    rules:
      # staticcheck does not know this option of our JSON library.
      - {linters: [staticcheck], text: "unknown `embed` tag option"}
  settings:
    lll: {line-length: 120}
    misspell:
      ignore-rules: [sair, verifi]
    staticcheck:
      # ST1005: a hint is written as a sentence.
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
      # A package imports only the rows below its own; docs/development.md draws them. Each rule keeps
      # one row's packages from that row and from all rows below it.
      rules:
        pkg-never-imports-internal:
          files: ["**/pkg/**/*.go", "!$test"]
          deny: [{pkg: pure.example/pure/internal/}]
        no-fixtures-in-pure:
          files: ["**/cmd/pure/*.go", "**/internal/**/*.go", "!**/internal/demo/*.go", "!$test"]
          deny: [{pkg: pure.example/pure/internal/lab}]
        base:
          files:
            - "**/pkg/{fault,verbose}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/fault$
            - pkg: pure.example/pure/pkg/verbose$
        input:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/input$
            - pkg: pure.example/pure/pkg/platform$
            - pkg: pure.example/pure/pkg/pac$
            - pkg: pure.example/pure/pkg/stats$
        text:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/normalize$
            - pkg: pure.example/pure/pkg/secret$
        values:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/result$
            - pkg: pure.example/pure/pkg/redact$
        record:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/record$
        model:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/provenance$
            - pkg: pure.example/pure/pkg/harm$
            - pkg: pure.example/pure/pkg/anonymity$
            - pkg: pure.example/pure/pkg/netpath$
        parts:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath,waf,probe,gate,expect,filter,category,sanitize,sources,origin}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/waf$
            - pkg: pure.example/pure/pkg/probe$
            - pkg: pure.example/pure/pkg/gate$
            - pkg: pure.example/pure/pkg/expect$
            - pkg: pure.example/pure/pkg/filter$
            - pkg: pure.example/pure/pkg/category$
            - pkg: pure.example/pure/pkg/sanitize$
            - pkg: pure.example/pure/pkg/origin$
            - pkg: pure.example/pure/pkg/sources$
        visits:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath,waf,probe,gate,expect,filter,category,sanitize,sources,origin}/*.go"
            - "**/pkg/{fetch,browser,cause}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/fetch$
            - pkg: pure.example/pure/pkg/browser$
            - pkg: pure.example/pure/pkg/cause$
        checks:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath,waf,probe,gate,expect,filter,category,sanitize,sources,origin}/*.go"
            - "**/pkg/{fetch,browser,cause,check}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/check$
        summary:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath,waf,probe,gate,expect,filter,category,sanitize,sources,origin}/*.go"
            - "**/pkg/{fetch,browser,cause,check,summary}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/summary$
        logic:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath,waf,probe,gate,expect,filter,category,sanitize,sources,origin}/*.go"
            - "**/pkg/{fetch,browser,cause,check,summary,pvi,pvp,plan,piepa,watch,catalog}/*.go"
            - "**/pkg/sources/*/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/pvi$
            - pkg: pure.example/pure/pkg/pvp$
            - pkg: pure.example/pure/pkg/plan$
            - pkg: pure.example/pure/pkg/piepa$
            - pkg: pure.example/pure/pkg/watch$
            - pkg: pure.example/pure/pkg/catalog$
            - pkg: pure.example/pure/pkg/sources/
        on-top:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath,waf,probe,gate,expect,filter,category,sanitize,sources,origin}/*.go"
            - "**/pkg/{fetch,browser,cause,check,summary,pvi,pvp,plan,piepa,watch,catalog}/*.go"
            - "**/pkg/{sources/*,diff,engine,piepa/*}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/diff$
            - pkg: pure.example/pure/pkg/engine$
            - pkg: pure.example/pure/pkg/piepa/
        outputs:
          files:
            - "**/pkg/{fault,verbose,input,platform,pac,stats,normalize,secret,result,redact,record,provenance}/*.go"
            - "**/pkg/{harm,anonymity,netpath,waf,probe,gate,expect,filter,category,sanitize,sources,origin}/*.go"
            - "**/pkg/{fetch,browser,cause,check,summary,pvi,pvp,plan,piepa,watch,catalog}/*.go"
            - "**/pkg/{sources/*,diff,engine,piepa/*,report,exclusion,grade,cost,capacity}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/pkg/report$
            - pkg: pure.example/pure/pkg/exclusion$
            - pkg: pure.example/pure/pkg/grade$
            - pkg: pure.example/pure/pkg/cost$
            - pkg: pure.example/pure/pkg/capacity$
        state:
          files:
            - "**/internal/{config,store,term}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/config$
            - pkg: pure.example/pure/internal/store$
            - pkg: pure.example/pure/internal/term$
        setup:
          files:
            - "**/internal/{config,store,term,env}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/env$
        index:
          files:
            - "**/internal/{config,store,term,env,index}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/index$
        pipe:
          files:
            - "**/internal/{config,store,term,env,index,pipe}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/pipe$
        work:
          files:
            - "**/internal/{config,store,term,env,index,pipe,discover,bench,results}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/discover$
            - pkg: pure.example/pure/internal/bench$
            - pkg: pure.example/pure/internal/results$
        sequences:
          files:
            - "**/internal/{config,store,term,env,index,pipe,discover,bench,results,run,doctor,urlcheck,grading}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/run$
            - pkg: pure.example/pure/internal/doctor$
            - pkg: pure.example/pure/internal/urlcheck$
            - pkg: pure.example/pure/internal/grading$
        load-test:
          files:
            - "**/internal/{config,store,term,env,index,pipe,discover,bench,results,run,doctor,urlcheck,grading}/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/loadtest$
        stages:
          files:
            - "**/internal/{config,store,term,env,index,pipe,discover,bench,results,run,doctor,urlcheck,grading,stage}/*.go"
            - "**/internal/loadtest/*.go"
            - "!$test"
          deny:
            - pkg: pure.example/pure/internal/stage$
