# The sample estate. Commit to a repository, run the demo again, and see what changes.
repositories:
  - url: estate/wishlists
    team: web
  - url: estate/accounts
    team: web
    # Proofs and upgrades would each install its packages again, and add half a minute to the demo.
    target: code
    upgrade_budget: 0
  - url: estate/storefront
    team: web
  - url: estate/billing
    team: payments
  - url: estate/shipping
    team: logistics
defaults:
  # Longer than the demo's history, so that only a change causes real work.
  rerun_after: 30d
decisions: decisions.yaml
runs: runs
site: site
# The sample's defects are no secret, so its site shows their reproducers.
site_evidence: all
# Only a few advisories, so that the demo needs no advisory service.
osv_db: osv
# The sample advisories never change, so their age should not warn.
osv_max_age: 0
