# Include this in a project's .gitlab-ci.yml. It needs a shell runner on which `fleetproof doctor` passes.
# For comments, set GITLAB_TOKEN (masked, scope api) for the environment fleetproof-comment alone.
# The job that runs the code then has no such token. A fork's pipeline runs in the fork, gets none, and posts no comment.
# A request can change this file, so read that change before you run a fork's pipeline in your own project.
fleetproof-check:
  tags: [fleetproof]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0"
    FLEETPROOF_CACHE: .fleetproof/cache
    FAIL_ON: advisory:high,access,defect,tests
  cache:
    key: fleetproof-check
    paths: [.fleetproof/cache]
    when: always
  script:
    - status=0
    - fleetproof check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --name "$CI_PROJECT_NAME" --fail-on "$FAIL_ON" --runs .fleetproof/runs --code-quality code-quality.json || status=$?
    - if [ -d .fleetproof/runs/.checks ]; then mv .fleetproof/runs/.checks/*/* "fleetproof-check-$CI_PIPELINE_ID"; fi
    - exit "$status"
  artifacts:
    when: always
    paths: [fleetproof-check-$CI_PIPELINE_ID]
    reports:
      codequality: code-quality.json

fleetproof-comment:
  tags: [fleetproof]
  needs: [fleetproof-check]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: always
  environment:
    name: fleetproof-comment
    action: verify
  variables:
    GIT_STRATEGY: none
  script:
    - fleetproof check --from "fleetproof-check-$CI_PIPELINE_ID" --head "$CI_COMMIT_SHA" --name "$CI_PROJECT_NAME" --comment
