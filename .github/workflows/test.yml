name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:  # the oldest Python that docweir supports, and Lambda's; each of the stack's architectures
          - {runner: ubuntu-24.04, python: "3.11"}
          - {runner: ubuntu-24.04-arm, python: "3.13"}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the shells whose completion is tested
        run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends zsh fish
      - run: make test

  # The built functions run only on Linux, so the other platforms do what a user does: install, search and build.
  laptop:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      SAM_CLI_TELEMETRY: "0"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: aws-actions/setup-sam@v2
      - name: Install GNU make, which `sam build` calls
        if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: python -m pip install --only-binary ":all:" ".[media,mcp]"
      - run: docweir ingest examples/handbook --strict
      - run: docweir search "hotel in Tokyo" --limit 1 --json | grep travel-and-expenses.pdf
      - run: docweir check --lifecycle
      - run: sam build
