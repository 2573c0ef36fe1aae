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
            - github.com/stepseal/stepseal/tui
            - github.com/stepseal/stepseal/session/api
            - github.com/stepseal/stepseal/session/screen
            - github.com/stepseal/stepseal/handoff/contract
            - github.com/stepseal/stepseal/handoff/view
            - github.com/stepseal/stepseal/handoff/fault
            - github.com/stepseal/stepseal/handoff/redact
            - github.com/stepseal/stepseal/handoff/route
            - github.com/stepseal/stepseal/handoff/proc
            - github.com/stepseal/stepseal/handoff/record
            - github.com/stepseal/stepseal/handoff/search
          deny:
            - { pkg: github.com/stepseal/stepseal/, desc: tui reaches the host through session/api }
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
          # The fixture of the unit tests uses the real store.
          files: ["${base-path}/handoff/**", "!${base-path}/handoff/control/controltest/**"]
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

        # The package map of docs/contributing.md. Each rule lists what a package may not import.
        handoff-foundations:
          files:
            - "${base-path}/handoff/*.go"
            - "${base-path}/handoff/{check,contract,copies,digest,env,fault,forgotten,lazy,lesson,plan,proc,recall,record,redact,route,sandbox,search,shell,testedit,testreport,textfile,titles,usage,view,watch,workspace}/**"
          deny:
            - &statedir { pkg: github.com/stepseal/stepseal/handoff/statedir, desc: see the package map in docs/contributing.md }
            - &projection { pkg: github.com/stepseal/stepseal/handoff/projection, desc: see the package map in docs/contributing.md }
            - &tree { pkg: github.com/stepseal/stepseal/handoff/tree, desc: see the package map in docs/contributing.md }
            - &control { pkg: github.com/stepseal/stepseal/handoff/control, desc: see the package map in docs/contributing.md }
            - &conversation { pkg: github.com/stepseal/stepseal/handoff/conversation, desc: see the package map in docs/contributing.md }
            - &changes { pkg: github.com/stepseal/stepseal/handoff/changes, desc: see the package map in docs/contributing.md }
            - &verify { pkg: github.com/stepseal/stepseal/handoff/verify, desc: see the package map in docs/contributing.md }
            - &promote { pkg: github.com/stepseal/stepseal/handoff/promote, desc: see the package map in docs/contributing.md }
            - &checkout { pkg: github.com/stepseal/stepseal/handoff/checkout, desc: see the package map in docs/contributing.md }
            - &land { pkg: github.com/stepseal/stepseal/handoff/land, desc: see the package map in docs/contributing.md }
            - &remote { pkg: github.com/stepseal/stepseal/handoff/remote, desc: see the package map in docs/contributing.md }
            - &offer { pkg: github.com/stepseal/stepseal/handoff/offer, desc: see the package map in docs/contributing.md }
            - &task { pkg: github.com/stepseal/stepseal/handoff/task, desc: see the package map in docs/contributing.md }
            - &fsck { pkg: github.com/stepseal/stepseal/handoff/fsck, desc: see the package map in docs/contributing.md }
            - &cleanup { pkg: github.com/stepseal/stepseal/handoff/cleanup, desc: see the package map in docs/contributing.md }
            - &forget { pkg: github.com/stepseal/stepseal/handoff/forget$, desc: see the package map in docs/contributing.md }
        session-foundations:
          files: ["${base-path}/session/{api,config,doctor,harness,internal,screen,terminal,watchdog}/**"]
          deny:
            - &catalog { pkg: github.com/stepseal/stepseal/session/catalog, desc: see the package map in docs/contributing.md }
            - &relay { pkg: github.com/stepseal/stepseal/session/relay, desc: see the package map in docs/contributing.md }
            - &session { pkg: github.com/stepseal/stepseal/session$, desc: see the package map in docs/contributing.md }
            - &board { pkg: github.com/stepseal/stepseal/session/board, desc: see the package map in docs/contributing.md }
            - &supervisor { pkg: github.com/stepseal/stepseal/session/supervisor, desc: see the package map in docs/contributing.md }
            - &backup { pkg: github.com/stepseal/stepseal/session/backup, desc: see the package map in docs/contributing.md }
            - &host { pkg: github.com/stepseal/stepseal/session/host, desc: see the package map in docs/contributing.md }
        statedir:
          files: ["${base-path}/handoff/statedir/*.go", "!$test"]
          deny: [*offer, *projection, *tree, *control, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land, *changes]
        projection:
          files: ["${base-path}/handoff/projection/*.go", "!$test"]
          deny: [*offer, *tree, *control, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land, *changes]
        tree:
          files: ["${base-path}/handoff/tree/*.go", "!$test"]
          deny: [*offer, *control, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land, *changes]
        control:
          files: ["${base-path}/handoff/control/*.go", "!$test"]
          deny: [*offer, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land, *changes]
        conversation:
          files: ["${base-path}/handoff/conversation/*.go", "!$test"]
          deny: [*offer, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land]
        verify:
          files: ["${base-path}/handoff/verify/*.go", "!$test"]
          deny: [*offer, *conversation, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land]
        promote:
          files: ["${base-path}/handoff/promote/*.go", "!$test"]
          deny: [*offer, *conversation, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land]
        checkout:
          files: ["${base-path}/handoff/checkout/*.go", "!$test"]
          deny: [*offer, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *land]
        land:
          files: ["${base-path}/handoff/land/*.go", "!$test"]
          deny: [*offer, *conversation, *promote, *remote, *task, *fsck, *cleanup, *forget]
        offer:
          files: ["${base-path}/handoff/offer/*.go", "!$test"]
          deny: [*conversation, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land]
        remote:
          files: ["${base-path}/handoff/remote/*.go", "!$test"]
          deny: [*offer, *conversation, *verify, *promote, *task, *fsck, *cleanup, *forget, *checkout, *land]
        changes:
          files: ["${base-path}/handoff/changes/*.go", "!$test"]
          deny: [*offer, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *checkout, *land]
        task:
          files: ["${base-path}/handoff/task/*.go", "!$test"]
          deny: [*offer, *conversation, *promote, *fsck, *cleanup, *forget, *checkout, *land]
        fsck:
          files: ["${base-path}/handoff/fsck/*.go", "!$test"]
          deny: [*offer, *conversation, *verify, *promote, *remote, *task, *cleanup, *forget, *checkout, *land]
        cleanup:
          files: ["${base-path}/handoff/cleanup/*.go", "!$test"]
          deny: [*offer, *conversation, *remote, *task, *fsck, *forget, *checkout, *land]
        forget:
          files: ["${base-path}/handoff/forget/*.go", "!$test"]
          deny: [*conversation, *task, *checkout, *land]
        catalog:
          files: ["${base-path}/session/catalog/*.go", "!$test"]
          deny: [*offer, *statedir, *projection, *tree, *control, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *relay, *session, *board, *supervisor, *backup, *host, *checkout, *land, *changes]
        relay:
          files: ["${base-path}/session/relay/*.go", "!$test"]
          deny: [*promote, *fsck, *cleanup, *forget, *session, *board, *supervisor, *backup, *host, *checkout, *land]
        session-root:
          files: ["${base-path}/session/*.go", "!$test"]
          deny: [*promote, *fsck, *cleanup, *forget, *board, *supervisor, *backup, *host, *checkout, *land]
        board:
          files: ["${base-path}/session/board/*.go", "!$test"]
          deny: [*conversation, *promote, *fsck, *cleanup, *forget, *relay, *session, *supervisor, *backup, *host, *checkout, *land]
        supervisor:
          files: ["${base-path}/session/supervisor/*.go", "!$test"]
          deny: [*fsck, *cleanup, *forget, *backup, *host, *checkout, *land]
        backup:
          files: ["${base-path}/session/backup/*.go", "!$test"]
          deny: [*offer, *tree, *control, *conversation, *verify, *promote, *remote, *task, *fsck, *cleanup, *forget, *relay, *session, *board, *supervisor, *host, *checkout, *land, *changes]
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
