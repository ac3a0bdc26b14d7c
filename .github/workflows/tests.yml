# This workflow is checked with actionlint, but has never been run.
name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  short-suite:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.system }}
    needs: digest
    timeout-minutes: 60
    env:
      LINUX_DIGEST: ${{ needs.digest.outputs.digest }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python scripts/test "@tests/platforms/kernels.txt" tests/platforms/check_commands.py

  # The games that every system must repeat.
  digest:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    outputs:
      digest: ${{ steps.play.outputs.digest }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python scripts/environment
      - id: play
        run: |
          digest=$(.venv/bin/python -m tests.platforms.digest)
          echo "digest=$digest" >> "$GITHUB_OUTPUT"

  # Tests that need reference data or an outside program are skipped, which CI=true would forbid.
  whole-suite:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: CI=false python scripts/test tests
