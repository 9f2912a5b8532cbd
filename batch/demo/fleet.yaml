# The sample estate. Commit to a repository, run the demo again, and see what changes.
repositories:
  - url: estate/billing
    team: payments
  - url: estate/storefront
    team: web
  - url: estate/shipping
    team: logistics
runs: runs
site: site
# Only a few advisories, so that the demo needs no advisory service.
osv_db: osv
