# Builds the command and the wheel for Linux and macOS. A version's tag also drafts a release of them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUST: "1.95.0"

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default "$RUST"
      - run: cargo install --locked cargo-deny@0.19.0
      - run: scripts/check-release "$TAG"
        env:
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}

  build:
    needs: check
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest image has the oldest glibc, which the binaries then need.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup default "$RUST"

      - name: Build the command
        run: |
          cargo build --release --locked
          mkdir -p dist "fumehood-$TARGET"
          cp target/release/fumehood README.md CHANGELOG.md LICENSE-* "fumehood-$TARGET"
          find host/runtime/builtin runtimes/builtin -name 'NOTICE*' -exec cat {} + >"fumehood-$TARGET/NOTICE"
          cp -R docs examples "fumehood-$TARGET"
          tar -czf "dist/fumehood-$TARGET.tar.gz" "fumehood-$TARGET"

      - name: Build the wheel
        run: |
          pip install "$(grep '^maturin' scripts/requirements-wheel.txt)"
          maturin build --release --locked --compatibility pypi --manifest-path host/python/Cargo.toml --out dist

      - name: Run a guest, and replay one that was recorded elsewhere, with each
        run: |
          pip install dist/*.whl
          for fumehood in target/release/fumehood fumehood; do
            "$fumehood" run shell script='echo hello | tr a-z A-Z' --replay
            "$fumehood" replay fixtures/golden/format-2/processes.fume --strict
          done

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "CHANGELOG.md has the changes and the upgrade steps." -- *
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
