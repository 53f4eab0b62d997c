version: "2"
run:
  build-tags: [gms_pure_go]
  tests: true
formatters:
  enable: [gofmt]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, modernize, nolintlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports point down the table in docs/architecture.md. Tests may import anything.
      rules:
        fe:
          files: ["${base-path}/fe/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/fe
            - github.com/cistern-db/cistern/be
            - github.com/cistern-db/cistern/ingest
            - github.com/cistern-db/cistern/feed
            - github.com/cistern-db/cistern/table
            - github.com/cistern-db/cistern/meta
            - github.com/cistern-db/cistern/cache
            - github.com/cistern-db/cistern/store
            - github.com/cistern-db/cistern/sql
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above fe
        be:
          files: ["${base-path}/be/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/be
            - github.com/cistern-db/cistern/ingest
            - github.com/cistern-db/cistern/feed
            - github.com/cistern-db/cistern/table
            - github.com/cistern-db/cistern/meta
            - github.com/cistern-db/cistern/cache
            - github.com/cistern-db/cistern/store
            - github.com/cistern-db/cistern/sql
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above be
        ingest:
          files: ["${base-path}/ingest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/ingest
            - github.com/cistern-db/cistern/table
            - github.com/cistern-db/cistern/meta
            - github.com/cistern-db/cistern/cache
            - github.com/cistern-db/cistern/store
            - github.com/cistern-db/cistern/sql
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above ingest
        table:
          files: ["${base-path}/table/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/table
            - github.com/cistern-db/cistern/cache
            - github.com/cistern-db/cistern/meta
            - github.com/cistern-db/cistern/store
            - github.com/cistern-db/cistern/sql
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above table
        meta:
          files: ["${base-path}/meta/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/meta
            - github.com/cistern-db/cistern/store
            - github.com/cistern-db/cistern/sql/types
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above meta
        cache:
          files: ["${base-path}/cache/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/cache
            - github.com/cistern-db/cistern/store
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above cache
        store:
          files: ["${base-path}/store/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/store
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above store
        sql:
          files: ["${base-path}/sql/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cistern-db/cistern/sql
          deny:
            - pkg: github.com/cistern-db/cistern
              desc: that folder is above sql
