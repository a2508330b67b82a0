# While main has changesets, this keeps a pull request open that versions them. Merging that request publishes.
name: Release

on:
  push:
    branches: [main]

concurrency: release

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  release:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: write
      # Trusted publishing: npm takes this job's identity in place of a stored token.
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          # Trusted publishing needs npm 11.5.1 or later, which Node 24 brings.
          node-version: 24
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - uses: changesets/action@v1
        with:
          version: npm run release:version
          publish: npm run release:publish
          title: Release the next version
          commit: Release the next version
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
