# .gitlab-ci.yml, in a project that holds fleet.yaml. Start it from a pipeline schedule.
# It needs a runner on which bubblewrap may make namespaces, such as a shell runner with Go, git and bubblewrap.
# Set GITLAB_TOKEN (masked), and FLEETPROOF_SIGNING_KEY as a variable of the type File.
# The site shows source and findings: turn on access control for Pages.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

batch:
  tags: [fleetproof]
  resource_group: fleetproof
  timeout: 8h
  variables:
    FLEETPROOF_OSV_DB: osv
    GIT_CONFIG_COUNT: "1"
    GIT_CONFIG_KEY_0: credential.$CI_SERVER_URL.helper
    GIT_CONFIG_VALUE_0: "!f() { echo username=oauth2; echo password=$$GITLAB_TOKEN; }; f"
  # The runs are the history. A cache can be evicted, so copy them to storage of your own as well.
  cache:
    key: runs
    paths: [out/runs]
    when: always
  script:
    # Name a release here: another version of fleetproof ends every repository's quiet spell.
    - GOBIN="$PWD/bin" go install github.com/fleetproof/fleetproof/cmd/fleetproof@latest
    - bin/fleetproof db update
    # Seed files that people have committed, or that earlier jobs have left as artifacts.
    - mkdir -p seeds && bin/fleetproof seeds collect seeds
    - bin/fleetproof batch --out public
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
