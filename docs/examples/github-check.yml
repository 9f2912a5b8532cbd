# .github/workflows/fleetproof-check.yml. It needs check-action/action.yml in .github/actions/fleetproof.
# This job runs a stranger's code, so its token can only read. github-comment.yml posts the result.
name: fleetproof check
on: pull_request
concurrency:
  group: fleetproof-${{ github.event.pull_request.number }}
  cancel-in-progress: true
permissions:
  contents: read
jobs:
  check:
    # The runner's Docker is the sandbox.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/fleetproof
        with:
          fail-on: advisory:high,access,defect,tests
