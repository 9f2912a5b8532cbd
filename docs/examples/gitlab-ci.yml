# .gitlab-ci.yml, in a project that holds fleet.yaml. Start it from a pipeline schedule.
# It needs a shell runner on which `fleetproof doctor` passes; on Ubuntu 24.04 and later, install fleetproof.apparmor there.
# Mirrors and builds stay in the cache folder of the runner's account.
# Set GITLAB_TOKEN (masked), and FLEETPROOF_SIGNING_KEY as a variable of the type File. `fleetproof doctor --signing-key FILE` makes a key.
# The site shows source and findings: turn on access control for Pages.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

batch:
  tags: [fleetproof]
  resource_group: fleetproof
  timeout: 8h
  variables:
    FLEETPROOF_RUNS: out/runs
    FLEETPROOF_OSV_DB: out/osv
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: credential.$CI_SERVER_URL.helper
    GIT_CONFIG_VALUE_0: "!f() { echo username=oauth2; echo password=$$GITLAB_TOKEN; }; f"
  # The runs are the history. A cache can be evicted, so copy them to storage of your own as well.
  cache:
    key: runs
    paths: [out/runs, out/osv]
    when: always
  script:
    - fleetproof db update || echo "The advisories were not updated, so the last ones are used."
    # Seed files that people have committed, or that earlier jobs have left as artifacts.
    - mkdir -p seeds && fleetproof seeds collect seeds || echo "Some seed files were not collected."
    - fleetproof batch --out public
  artifacts:
    when: always
    paths: [public, out/runs/seeds]

# A failed run or a missed gate still publishes.
pages:
  needs: [batch]
  when: always
  script: [test -f public/index.html]
  artifacts:
    paths: [public]
