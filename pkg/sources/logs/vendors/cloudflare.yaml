# Cloudflare Gateway's HTTP and DNS datasets, from Logpush.
name: Cloudflare Gateway
syntax: json
signature: HTTPHost
fields:
  url: [URL]
  host: [HTTPHost]
  port: [DestinationPort]
  user: [Email]
  address: [SourceInternalIP, SourceIP]
  method: [HTTPMethod]
  action: [Action]
  category: [CategoryNames]
  timestamp: [Datetime]
actions: {isolate: allowed, noisolate: allowed, noscan: allowed, "off": none, bypass: none}
records:
  - {kind: threat, when: {BlockedFileReason: malware}}
  - {kind: request}
examples:
  - line: '{"Action":"block","CategoryNames":["News","Malware"],"Datetime":"2031-01-09T08:00:00Z","Email":"ann@corp.test","HTTPHost":"a.test","URL":"https://a.test/x"}'
    want: 2031-01-09T08:00:00Z ann@corp.test threat https://a.test/x (News)
---
name: Cloudflare Gateway
syntax: json
signature: ResolverDecision
fields:
  question: [QueryName]
  query_type: [QueryTypeName, QueryType]
  response_code: [RCode]
  user: [Email]
  address: [SrcIP]
  action: [ResolverDecision]
  category: [QueryCategoryNames, MatchedCategoryNames]
  timestamp: [Datetime]
actions: {allowed*: allowed, overrideForSafeSearch: allowed, overrideApplied: none}
examples:
  - line: '{"Datetime":1925712000000000000,"QueryName":"a.test","QueryType":1,"RCode":0,"ResolverDecision":"allowedOnNoPolicyMatch","SrcIP":"10.1.1.1"}'
    want: 2031-01-09T08:00:00Z 10.1.1.1 allowed https://a.test
  - line: '{"Datetime":1925712000,"QueryName":"a.test","QueryTypeName":"A","RCode":3,"ResolverDecision":"blockedByCategory","SrcIP":"10.1.1.1"}'
    want: 2031-01-09T08:00:00Z 10.1.1.1 blocked https://a.test
  - line: '{"QueryName":"a.test","QueryTypeName":"A","RCode":3,"ResolverDecision":"allowedRule","SrcIP":"10.1.1.1"}'
