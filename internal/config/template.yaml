## pure's settings, each at its default. To change one, remove the # from its line and from its section's.
## A flag beats a PURE_ variable, which beats this file. File names are relative to this file's folder.
## No secret belongs here: a key that ends in _env names a variable, and one in _file a file.
## `pure doctor` checks the result.

#mode: production              # lab needs no evidence and no isolation
#scope: default                # the customer or site; no record crosses scopes
#state: ""                     # the store's folder; empty is $XDG_STATE_HOME/pure
#operator: ""                  # for the audit trail; empty is the login name
#test_id: ""
#labels: []                    # NAME=VALUE, for the audit trail and the plan
#quiet: false                  # no progress and no summary
#verbose: false                # a line on standard error for each lookup, connection, hop and decision
#min_coverage: 0.8             # a verdict is unproven if a smaller share of the input was tested

#persona_prefixes: [200.130.0.0/16]  # the bench's addresses, never dialled; add the pods' own ranges
#persona_ca: ""                # the CA of the personas' certificates
#allow_nets: []                # networks that may be dialled though they are not public
#ca_file: ""                   # origin roots, beside the embedded public ones
#internal_suffixes: []         # your internal names, which go to no external resolver
#allow_replay: []              # URLs and hosts let past the harmful-replay rule
#category_files: []            # your own categories

## The way through the firewall. See config.md.
#dut:
#  proxy: ""                   # http://HOST:PORT, or system; empty where the firewall is inline
#  proxy_user: ""
#  proxy_password_env: ""
#  proxy_password_file: ""
#  proxy_keytab: ""
#  proxy_auth: ""
#  pac: ""
#  pac_client: ""
#  interface: ""               # send from this network interface
#  resolver: ""                # HOST:PORT, or proxy; empty is the machine's
#  ca: ""                      # the CAs that the firewall signs with, as PEM
#  untrusted_ca: ""            # those that it signs with for origins that it distrusts

## The clean way out, for the baseline. Its keys are those of dut.
#egress:
#  proxy: ""
#  proxy_user: ""
#  proxy_password_env: ""
#  proxy_password_file: ""
#  proxy_keytab: ""
#  proxy_auth: ""
#  pac: ""
#  pac_client: ""
#  interface: ""
#  resolver: ""
#  ca: ""
#  untrusted_ca: ""

## The way through the firewall undecrypted, for cost and capacity. Its keys are those of dut. See cost.md.
#bypass:
#  proxy: ""
#  proxy_user: ""
#  proxy_password_env: ""
#  proxy_password_file: ""
#  proxy_keytab: ""
#  proxy_auth: ""
#  pac: ""
#  pac_client: ""
#  interface: ""
#  resolver: ""
#  ca: ""
#  untrusted_ca: ""

## What the policy should do, as in {category: finance, decrypt: bypass}. See config.md.
#expect: []

#discover:
#  min_clients: 10             # a URL from traffic needs so many clients in one day
#  top: 0                      # 0 keeps all

#logs:
#  url_column: ""              # for a table or records with strange names
#  client_column: ""
#  time_column: ""
#  verdict_column: ""
#  category_column: ""
#  actions: []                 # verdicts that pure does not know, such as Coached=blocked
#  formats: []                 # log formats of your own; see sources.md
#  date_order: ""              # dmy or mdy; empty lets the dates tell
#  tls_cert_file: ""           # for a tls:// listener
#  tls_key_file: ""
#  tls_client_ca: ""           # senders must then show a certificate

## Which rows of a top list are taken.
#lists:
#  min_rank: 0
#  max_rank: 0                 # 0 is no limit
#  suffixes: []                # such as br or co.uk

## Vendors' APIs, and where the top lists come from. See sources.md.
#api:
#  rate: 5                     # requests a second
#  ca_file: ""                 # beside this machine's roots
#  panos:
#    url: ""                   # a firewall or Panorama
#    pin: ""                   # its certificate's SHA-256, checked in place of the chain
#    key_env: ""
#    key_file: ""
#    log_types: [url]          # url, decryption
#    timezone: Local           # the device's
#  cortex:
#    url: https://api.us.cdl.paloaltonetworks.com
#    token_url: https://api.paloaltonetworks.com/api/oauth2/RequestToken
#    instance: ""
#    client_id: ""
#    client_secret_env: ""
#    client_secret_file: ""
#    refresh_token_env: ""
#    refresh_token_file: ""
#  umbrella:
#    url: https://api.umbrella.com
#    key_env: ""
#    key_file: ""
#    secret_env: ""
#    secret_file: ""
#    activity: [proxy, dns]
#  scc:
#    url: https://api.us.security.cisco.com/firewall
#    token_env: ""
#    token_file: ""
#    report: ""                # its name or id; needless where there is only one
#  m365:
#    url: https://endpoints.office.com
#    instance: Worldwide
#    tenant: ""                # fills in the wildcards that stand for it
#  lists:
#    tranco: https://tranco-list.eu
#    umbrella: https://s3-us-west-1.amazonaws.com/umbrella-static/top-1m.csv.zip
#    majestic: https://downloads.majestic.com/majestic_million.csv

## The baseline, and the check through the firewall. See findings.md.
#pvi:
#  concurrency: 512
#  timeout: 10s                # for each phase of a request
#  depth: browser              # tls, head, fetch or browser
#  max_age: 0s                 # reuse a baseline that is no older
#  pages: 100                  # hosts that get a page loaded whole
#pvp:
#  concurrency: 512            # it begins with 16, and rises while the firewall keeps up
#  timeout: 10s
#  issue_ratio: 0.2            # refuse if a larger share of the URLs have issues
#  no_baseline: false          # accept records that pvi has not seen
#  pages: 100
## The delay that the firewall adds. See cost.md.
#cost:
#  concurrency: 64             # URLs in hand; their visits still start one at a time
#  timeout: 10s
#  pairs: 6                    # warm ones, for each URL
#  per_site: 5                 # the busiest URLs of a site that are timed
#  site_rate: 2                # the most requests a second that one site gets
#  pages: 0                    # hosts that get a page timed in Chromium
#  budget: 0s                  # for the delay of the first byte; 0 is none
#browser:
#  path: ""                    # Chromium; empty is the first on PATH
#  tabs: 4
#  wait: 10s                   # for a challenge to let the browser through
#waf:
#  signature_files: []         # your own block pages and bot defences
#  sinkholes: []               # the addresses that your DNS filter gives for a blocked name

## What is planned, and the load. See bench.md.
#plan:
#  top: 100000                 # the busiest URLs; 0 plans all
#  per_site: 0                 # 0 is no limit
#  categories: []              # an empty list takes all
#  sites: []
#  sources: []
#  decrypt: []
#  exclude: []                 # sites, hosts and the starts of URLs
#  allow_categories: []        # adult, threat
#  acknowledge_stale: false    # accept evidence of 90 days or more
#  rate: 10                    # visits a second, over all sites
#  site_rate: 2                # the most requests a second that one site gets
#  duration: 1m
#  flatten: false              # hold the rate, not the mix, where the caps allow only one
#  runners: 1                  # pods of the k6-operator TestRun
#  max_failed: 0.01            # a run fails if this share of its requests fail or do not start
#  max_slowdown: 1s            # or if their 95th percentile is more than this above pvp's

## Whether the firewall decrypts. See bench.md.
#probe:
#  probe_target: shop.persona.internal:443
#  poll_interval_seconds: 60   # for --watch; once set, it also replaces run's handshake every 2 s
#  samples: 12                 # handshakes for one verdict
#  max_hosts: 100              # that are watched
#  concurrency: 16
#  timeout: 5s
#  ngfw_ca_subject_pattern: "" # the firewall's CA by its name; empty is the common vendors
#  persona_ca_issuer: persona-ca-issuer

## The bench. In production, describe each part or say in its absent key why there is none. See bench.md.
#piepa:
#  absent: ""
#  timeout: 30s                # for one call
#  wait: 3m                    # for pods or routes to go, or to come back
#  recheck: 5s                 # between checks during a run
#  pods:
#    absent: ""
#    kubeconfig: ""            # empty is as kubectl
#    context: ""
#    namespaces: []
#    selector: ""              # such as role=persona; empty takes all
#    patch_workloads: false    # pause DaemonSets, Jobs and CronJobs too
#    unmanaged: []             # workloads whose GitOps controller you have suspended
#  bgp:
#    absent: ""
#    routers: []               # each has the keys of witness
#    allow_covers: []          # wider routes that may stay
#    witness:                  # a router upstream, which is only read
#      kind: ""                # gobgp, frr or vyos
#      name: ""
#      ignore_peers: []        # they may be down
#      address: ""             # gobgp
#      cert_file: ""           # gobgp
#      command: []             # frr, as in [ssh, upstream, vtysh]
#      quote: false            # frr: the command hands its arguments to a shell
#      url: ""                 # vyos
#      key_env: ""             # vyos
#      pin: ""                 # vyos: the SHA-256 of its certificate
#      ca: ""                  # gobgp and vyos
#      key_file: ""            # gobgp's client key, or the API key of vyos
#  dns:
#    absent: ""
#    external: []              # HOST:PORT; they learn the plan's host names
#    internal: []
#    external_absent: ""
#    internal_absent: ""
#    hosts_files: []           # the engines', beside this machine's
#    nat64: []                 # the site's own prefixes
#    rate: 0                   # queries a second to a resolver; 0 is no limit

## How long `pure snapshot prune` keeps things when it is given no age. 0 is for ever.
#retention:
#  snapshots: 0s
#  plans: 0s
