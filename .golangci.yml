version: "2"

run:
  build-tags: [conformance]
  allow-serial-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      # Imports point down this list only: cmd, tui, session, store, handoff, assets.
      rules:
        tui:
          files: ["${base-path}/tui/**"]
          list-mode: lax
          allow:
            - github.com/stepseal/stepseal/session/api
            - github.com/stepseal/stepseal/session/screen
          deny:
            - { pkg: github.com/stepseal/stepseal/cmd, desc: imports point down }
            - { pkg: github.com/stepseal/stepseal/session, desc: tui reaches the host through session/api }
            - { pkg: github.com/stepseal/stepseal/store, desc: tui reaches the host through session/api }
            - { pkg: github.com/stepseal/stepseal/handoff/control, desc: tui reaches the host through session/api }
            - { pkg: github.com/stepseal/stepseal/handoff/workspace, desc: tui reaches the host through session/api }
        session:
          files: ["${base-path}/session/**"]
          deny:
            - { pkg: github.com/stepseal/stepseal/cmd, desc: imports point down }
            - { pkg: github.com/stepseal/stepseal/tui, desc: imports point down }
        store:
          files: ["${base-path}/store/**"]
          deny:
            - { pkg: github.com/stepseal/stepseal/cmd, desc: imports point down }
            - { pkg: github.com/stepseal/stepseal/tui, desc: imports point down }
            - { pkg: github.com/stepseal/stepseal/session, desc: imports point down }
        handoff:
          files: ["${base-path}/handoff/**"]
          list-mode: lax
          allow:
            - github.com/stepseal/stepseal/handoff
            - github.com/stepseal/stepseal/assets
          deny:
            - { pkg: github.com/stepseal/stepseal/, desc: imports point down }
        assets:
          files: ["${base-path}/assets/**"]
          deny:
            - { pkg: github.com/stepseal/stepseal/, desc: imports point down }
        contract:
          files: ["${base-path}/handoff/contract/**", "!$test"]
          deny:
            - { pkg: os, desc: the contract is pure }
            - { pkg: net, desc: the contract is pure }
            - { pkg: io, desc: the contract is pure }
            - { pkg: math/rand, desc: the contract is pure }
            - { pkg: crypto/rand, desc: the contract is pure }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/stepseal/stepseal]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
