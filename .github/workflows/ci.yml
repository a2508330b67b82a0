name: CI

on:
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: lts/*
      - name: Keep the long-term release for the checks that need it
        run: echo "LTS_NODE_BIN=$(dirname "$(command -v node)")" >> "$GITHUB_ENV"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - name: Install micromamba, with which .ci/run installs Bun, Deno and the newest Node
        uses: mamba-org/setup-micromamba@v2
      - name: Let the browser tests make a network namespace
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
