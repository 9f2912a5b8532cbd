- advisory: GHSA-1
  repositories: [web]
  status: accepted
  reason: Only a tool uses it.
  by: security
  until: 2099-12-31
