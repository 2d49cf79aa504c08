# Builds both packages for a version tag, and attaches them to a draft release. It publishes to no registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Check that the tag is the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - name: Build
        run: |
          npm run wheel
          npm pack --pack-destination dist
      - name: Start each outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          pipx run --spec "$GITHUB_WORKSPACE"/dist/*.whl dgr-hook --version
          npx --yes --package "$GITHUB_WORKSPACE"/dist/*.tgz dgr-hook --version
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: packages
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./*.whl ./*.tgz
        env:
          GH_TOKEN: ${{ github.token }}
