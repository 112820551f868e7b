# Tries the wheel, builds the packages, and keeps them with their checksums. A tag also gets a draft
# release, which a maintainer publishes.
name: release
on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    # ROCm's headers come from Debian. buildah and the trial of the wheel need namespaces.
    container:
      image: debian:12
      options: --privileged --volume /usr/local/lib/android:/unused
    env:
      BUILDAH_ISOLATION: chroot
      STORAGE_DRIVER: vfs
    steps:
      - name: Make room for two CUDA toolkits and the image
        run: rm -rf /unused/*
      - name: Install what set-up needs
        run: |
          apt-get update && apt-get install --yes buildah git python3-pip
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the project's version
        if: github.ref_type == 'tag'
        run: grep -F "project(hotsoak VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - name: Try the wheel
        run: ./dev prove wheel
      - name: Build the packages
        run: ./dev package wheel deb rpm image
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/dist/
          compression-level: 0
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: packages
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      # A release takes no file over 2 GiB, so the image stays among the run's artifacts.
      - name: Check the checksums
        run: sha256sum --check SHA256SUMS && sed -i '/[.]oci[.]tar$/d' SHA256SUMS
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: >
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag
          --notes 'See CHANGELOG.md.' ./*.whl ./*.deb ./*.rpm SHA256SUMS
