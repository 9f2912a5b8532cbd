defaults:
  budget: reduced
  proof_budget: 5m
  upgrade_budget: 10m
repositories:
  - url: repositories/labels
    team: shop
  - url: repositories/greeter
    team: shop
    env: {GREETING: hello}
  - url: repositories/web
    team: web
    formerly: [storefront]
runs: runs
osv_db: osv
osv_max_age: 0
cache_limit: 0
sandbox: bwrap
decisions: decisions.yaml
fix_within: {high: 30d}
notify:
  - team: shop
    webhook_env: SHOP_HOOK
  - team: web
    webhook_env: WEB_HOOK
signers:
  - name: Nightly
    key: nightly.pub
