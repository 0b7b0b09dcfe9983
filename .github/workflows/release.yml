# Builds one abi3 wheel for each platform and a source distribution, and tries each wheel.
# A tag also makes a draft release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: Wheel for ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04 }
          - { platform: linux-aarch64, runner: ubuntu-24.04-arm }
          - { platform: macos-x86_64, runner: macos-15-intel }
          - { platform: macos-aarch64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        id: python311
        with:
          python-version: "3.11"
      - uses: actions/setup-python@v6
        id: python312
        with:
          python-version: "3.12"
      - uses: actions/setup-python@v6
        id: python313
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        env:
          # The TLS library of the object store client would need an assembler on Windows.
          AWS_LC_SYS_PREBUILT_NASM: "1"
        with:
          command: build
          args: --release --locked --strip --out dist
          manylinux: "2_28"
          rust-toolchain: "1.95.0"
      - name: Install it in new environments, and run the examples
        shell: bash
        env:
          PYTHON311: ${{ steps.python311.outputs.python-path }}
          PYTHON312: ${{ steps.python312.outputs.python-path }}
          PYTHON313: ${{ steps.python313.outputs.python-path }}
        run: python scripts/check_install.py dist/*.whl --python "$PYTHON311" "$PYTHON312" "$PYTHON313"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  sdist:
    name: Source distribution
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
          rust-toolchain: "1.95.0"
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  release:
    name: Draft release
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the version that was built
        run: test -f "dist/firesteel-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
