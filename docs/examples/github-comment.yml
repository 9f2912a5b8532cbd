# .github/workflows/fleetproof-comment.yml. GitHub takes this file from the default branch, so a pull request cannot change it.
# The job can write comments. It checks nothing out, and only reads the check's records as text.
name: fleetproof comment
on:
  workflow_run:
    workflows: [fleetproof check]
    types: [completed]
permissions:
  actions: read
  pull-requests: write
jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      # Name a release in the key and in the command.
      - uses: actions/cache@v4
        with:
          path: ~/go/bin/fleetproof
          key: fleetproof-program-latest
      - run: command -v fleetproof || go install github.com/fleetproof/fleetproof/cmd/fleetproof@latest
      - uses: actions/download-artifact@v4
        with:
          name: fleetproof-check
          path: ${{ runner.temp }}/check
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - env:
          GITHUB_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_sha }}
        run: fleetproof check --from "$RUNNER_TEMP/check" --head "$HEAD" --name "$GITHUB_REPOSITORY" --comment
