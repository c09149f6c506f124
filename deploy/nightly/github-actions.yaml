# For .github/workflows. The runner is behind the firewall, has pure, and keeps its store between runs.
# The repository holds pure.yaml and urls.txt.
name: TLS inspection
on:
  schedule: [{cron: "17 2 * * *"}]
  workflow_dispatch:
permissions: {contents: read}
jobs:
  check:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: pure pvi urls.txt | pure pvp | tee checked.ndjson | pure report --before last --no-urls
      - uses: actions/upload-artifact@v4
        with: {name: report, path: report.html}
      - run: pure report checked.ndjson --format markdown --only-new --exit-code >> "$GITHUB_STEP_SUMMARY"
