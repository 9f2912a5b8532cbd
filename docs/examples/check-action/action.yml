# A composite action. Copy this folder to .github/actions/fleetproof, beside the workflow in github-check.yml.
# It runs the pull request's code in the sandbox, so give its job no secret and no permission to write.
name: fleetproof check
description: Says in a few lines what a pull request changes, and uploads the result as the artifact fleetproof-check.
inputs:
  version:
    description: The release of fleetproof. Name the one that your nights run, since a check reuses no other's results.
    default: latest
  fail-on:
    description: What fails the job, such as advisory:high,access,tests.
    default: ""
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    # GitHub keeps what a pull request saves apart from the caches of the default branch.
    - uses: actions/cache@v4
      with:
        path: |
          ~/go/bin/fleetproof
          ~/.cache/fleetproof
        key: fleetproof-${{ inputs.version }}-${{ github.event.pull_request.base.sha }}
        restore-keys: fleetproof-${{ inputs.version }}-
    - shell: bash
      env:
        VERSION: ${{ inputs.version }}
      run: command -v fleetproof || go install "github.com/fleetproof/fleetproof/cmd/fleetproof@$VERSION"
    - shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        status=0
        fleetproof check --base "$BASE" --head "$HEAD" --fail-on "$FAIL_ON" --runs "$RUNNER_TEMP/runs" || status=$?
        if [ -d "$RUNNER_TEMP/runs/.checks" ]; then mv "$RUNNER_TEMP"/runs/.checks/*/* "$RUNNER_TEMP/check"; fi
        exit "$status"
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: fleetproof-check
        path: ${{ runner.temp }}/check
        include-hidden-files: true
