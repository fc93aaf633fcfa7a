version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, forbidigo, gocognit, gocritic, intrange, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    forbidigo:
      forbid:
        - {pattern: '^rapid\.(Make)?Check$', msg: property.Check fixes the seed}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
