name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # The suite is written for Debian as root, and starts sandboxes and container engines of its own.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: node:20-bookworm
      # An engine can't keep its layers on the container's own overlay.
      options: --privileged --init --volume /tmp
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  # As a user meets it: an ordinary account, AppArmor, and the image built on its real base.
  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Follow doctor's advice
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap apparmor-profiles
          sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
          sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
      - run: npm test -- tests/sandbox/native.test.ts tests/connect/powershell.test.ts
      - run: sudo env "PATH=$PATH" .ci/image

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm start -- doctor
      - run: npm test -- tests/sandbox/native.test.ts tests/policy/windows.test.ts tests/scan/rules.test.ts tests/secrets/redactor.test.ts
      - name: Show what Seatbelt refused
        if: failure()
        run: log show --last 10m --style compact --predicate 'sender == "Sandbox"' | tail -n 300

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: node scripts/set-up.mjs
      - run: node --test-reporter=spec tests/windows/all.mjs
