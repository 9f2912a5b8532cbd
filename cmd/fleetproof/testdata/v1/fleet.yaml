defaults:
  budget: reduced
  rerun_after: 7d
repositories:
  - url: billing
    team: payments
runs: runs
osv_db: osv
sandbox: bwrap
gate:
  require: [G5]
schedule:
  cron: "30 2 * * *"
signers:
  - name: Nightly
    key: nightly.pub
