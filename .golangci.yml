version: "2"

run:
  build-tags: [browser, bench, cluster]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      # Closing what was only read, and removing scratch folders, cannot lose anything.
      exclude-functions: [os.Remove, os.RemoveAll, fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^rapid\.(Check|MakeCheck)$
          msg: use seedtest.Check, so that a failure replays from the printed seed
        - pattern: ^uuid\.New(String|Random|V[467])?$
          msg: derive it from the run's seed
    depguard:
      rules:
        data-flows-one-way:
          files: ["${base-path}/site/**", "${base-path}/report/**", "${base-path}/themes/**"]
          deny:
            - pkg: github.com/fleetproof/fleetproof/batch
              desc: batch writes runs, report reads runs, site renders report
            - pkg: github.com/fleetproof/fleetproof/sandbox
              desc: nothing that reads runs may run code
        report-is-pure:
          files: ["${base-path}/report/**", "!$test"]
          deny:
            - { pkg: os, desc: report is pure functions of records }
            - { pkg: github.com/fleetproof/fleetproof/site, desc: site renders report }
        batch-does-not-render:
          files: ["${base-path}/batch/**"]
          deny:
            - { pkg: github.com/fleetproof/fleetproof/site, desc: the command builds the site after a batch }
        runs-imports-no-sibling:
          files: ["${base-path}/runs/**"]
          list-mode: lax
          allow: [github.com/fleetproof/fleetproof/runs]
          deny:
            - { pkg: github.com/fleetproof/fleetproof/, desc: runs imports no sibling }
        sandbox-imports-no-sibling:
          files: ["${base-path}/sandbox/**"]
          list-mode: lax
          allow: [github.com/fleetproof/fleetproof/sandbox]
          deny:
            - { pkg: github.com/fleetproof/fleetproof/, desc: sandbox imports no sibling }
        stages-know-no-language:
          files: ["**/internal/stage/**", "**/internal/mutation/**", "**/internal/unit/**", "**/internal/search/**", "**/internal/scenario/**", "**/internal/shape/**", "**/internal/adapter/**", "**/internal/proof/**", "**/internal/release/**", "!$test"]
          deny:
            - { pkg: github.com/fleetproof/fleetproof/batch/harness/internal/golang, desc: go through package adapter }
            - { pkg: github.com/fleetproof/fleetproof/batch/harness/internal/python, desc: go through package adapter }
        hugo-has-one-importer:
          files: [$all, "!**/site/internal/hugo/**"]
          deny:
            - { pkg: github.com/gohugoio/hugo, desc: only site/internal/hugo imports Hugo }
        osv-has-one-importer:
          files: [$all, "!**/internal/advisory/**"]
          deny:
            - { pkg: github.com/google/osv-, desc: only package advisory imports scalibr }
        sigstore-has-one-importer:
          files: [$all, "!**/evidence/internal/sigstore/**", "!**/keyless_test.go"]
          deny:
            - { pkg: github.com/sigstore/sigstore-go, desc: only evidence/internal/sigstore imports sigstore-go }
        docker-has-one-importer:
          files: [$all, "!**/sandbox/internal/container/**"]
          deny:
            - { pkg: github.com/docker/docker, desc: only sandbox/internal/container imports Docker }
        temporal-has-one-importer:
          files: [$all, "!**/batch/temporal/*.go"]
          deny:
            - { pkg: go.temporal.io, desc: only batch/temporal imports Temporal }
        one-seed:
          files: [$all, "!**/runs/seed/*.go", "!**/evidence/internal/sigstore/**"]
          deny:
            - { pkg: math/rand, desc: draw from a seed.Stream }
            - { pkg: crypto/rand, desc: draw from a seed.Stream }
            - { pkg: testing/quick, desc: use seedtest.Check }
  exclusions:
    rules:
      - { linters: [errcheck], text: 'Error return value of `[\w.]+\.Close` is not checked' }
      - { linters: [forbidigo], path: ^runs/seed/ }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fleetproof/fleetproof]
