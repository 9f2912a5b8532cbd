# .github/workflows/fleetproof.yml, in a repository that holds fleet.yaml.
# Set the secret FLEETPROOF_SIGNING_KEY to the key that `fleetproof doctor --signing-key signing.key` makes, and
# FLEET_READ_TOKEN to a token that can read the repositories. A job ends after 6 hours, so give the fleet a `deadline`.
# The site shows source and findings: make its Pages site private.
name: fleetproof
on:
  schedule:
    - cron: "30 1 * * *"
  workflow_dispatch:
concurrency: fleetproof
permissions:
  contents: read
jobs:
  batch:
    # The runner's Docker is the sandbox, so no user namespace is needed.
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pages: write
      id-token: write
    environment: github-pages
    env:
      FLEETPROOF_RUNS: out/runs
      FLEETPROOF_OSV_DB: out/osv
      FLEETPROOF_SIGNING_KEY: signing.key
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      # Name a release here: another version of fleetproof ends every repository's quiet spell.
      - run: go install github.com/fleetproof/fleetproof/cmd/fleetproof@latest
      # The runs are the history. A cache can be evicted, so copy them to storage of your own as well.
      # Mirrors and builds are not kept, since they would crowd the runs out of the cache.
      - uses: actions/cache/restore@v4
        with:
          path: |
            out/runs
            out/osv
          key: runs-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: runs-
      - name: Run the batch
        env:
          GITHUB_TOKEN: ${{ secrets.FLEET_READ_TOKEN || github.token }}
          SIGNING_KEY: ${{ secrets.FLEETPROOF_SIGNING_KEY }}
        run: |
          (umask 077 && printenv SIGNING_KEY > signing.key)
          gh auth setup-git
          fleetproof db update || echo "::warning::The advisories were not updated, so the last ones are used."
          # Seed files that people have committed, or that an earlier step has downloaded.
          mkdir -p seeds && fleetproof seeds collect seeds || echo "::warning::Some seed files were not collected."
          fleetproof batch --out out/site
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: |
            out/runs
            out/osv
          key: runs-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: seeds
          path: out/runs/seeds/*.json
      # A failed run or a missed gate still publishes.
      - if: ${{ !cancelled() }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: out/site
      - if: ${{ !cancelled() }}
        uses: actions/deploy-pages@v4
