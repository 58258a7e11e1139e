name: demo
suite: core
tasks: [py-calculate, py-fill-greeting, py-find-customers, py-log-login, py-read-download, py-reset-code,
  go-reset-code, go-render-comment]
samples: 1
arms:
  - strategy: baseline
  - strategy: guided
  - strategy: repair
