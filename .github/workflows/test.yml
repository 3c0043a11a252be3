name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      # The scripts install Debian's packages. This image is Debian 12 with git, and with a Node.js that Vendure accepts.
      image: node:20-bookworm
      # Tests kill servers, whose children need an init to reap them. One test listens on IPv6 loopback.
      options: --init --shm-size 1g --sysctl net.ipv6.conf.all.disable_ipv6=0
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The runner's user owns the checkout and the container runs as root, so git and go build would refuse it.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      # Debian has neither Traefik nor golangci-lint, so the scripts take them from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
