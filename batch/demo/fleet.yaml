# The sample estate. Commit to a repository, run the demo again, and see what changes.
repositories:
  - url: estate/billing
    team: payments
  - url: estate/storefront
    team: web
  - url: estate/shipping
    team: logistics
  - url: estate/accounts
    team: web
  - url: estate/wishlists
    team: web
runs: runs
site: site
# The sample's defects are no secret, so its site shows their reproducers.
site_evidence: all
# Only a few advisories, so that the demo needs no advisory service.
osv_db: osv
# The sample advisories never change, so their age should not warn.
osv_max_age: 0
