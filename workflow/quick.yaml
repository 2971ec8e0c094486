# The quick protocol: overrides config.yaml for `make report`.
protocol: quick

early: {}

node: {}
