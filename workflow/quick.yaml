# The quick protocol: overrides config.yaml for `make report`.
protocol: quick
download_mb: 100       # sources that would pass this come from the mirror or are left out

early: {}

node: {}
