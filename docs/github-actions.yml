# Copy this to .github/workflows/grammars.yml, and set the repository variables SGC_GIT (the URL of
# sgc's repository) and SGC_REV (a commit in it).
name: grammars

on:
  pull_request:

permissions:
  contents: read

jobs:
  grammars:
    runs-on: ubuntu-latest
    env:
      SGC_GIT: ${{ vars.SGC_GIT }}
      SGC_REV: ${{ vars.SGC_REV }}
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - uses: actions/cache@v4
        with:
          path: |
            ~/.local/sgc
            ~/.cache/sgc
            ~/.cache/huggingface
          key: sgc-${{ vars.SGC_REV }}-${{ hashFiles('**/sgc.lock') }}
          restore-keys: sgc-${{ vars.SGC_REV }}-

      - name: Install sgc
        run: |
          test -x ~/.local/sgc/bin/sgc || cargo install sgc --git "$SGC_GIT" --rev "$SGC_REV" \
            --locked --no-default-features --features hub --root ~/.local/sgc
          echo ~/.local/sgc/bin >> "$GITHUB_PATH"

      - name: Check the snapshots and the lock
        run: sgc build --check --output-format github

      - name: Build, and report what the pull request changes
        # Add `--fail-on breaking` to stop a change that the deployed code cannot read.
        run: sgc build --against "$BASE" --output-format markdown >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        with:
          name: grammars
          path: target/sgc/*.sgc
