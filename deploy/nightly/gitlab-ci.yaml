# For .gitlab-ci.yml, with a pipeline schedule. The runner is behind the firewall, has pure, and keeps its
# store between runs. The repository holds pure.yaml and urls.txt.
tls-inspection:
  tags: [behind-firewall]
  rules: [{if: '$CI_PIPELINE_SOURCE == "schedule"'}]
  script:
    - pure pvi urls.txt | pure pvp | tee checked.ndjson | pure report --before last --no-urls
    - pure report checked.ndjson --format junit --out junit.xml --exit-code
  artifacts:
    when: always
    paths: [report.html]
    reports: {junit: junit.xml}
