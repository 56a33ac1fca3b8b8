# Copy to .github/workflows/terrace.yml. It comments on each pull request with its plan, applies that
# plan after the merge, and looks for drift each night.
#
# Set the variable TERRACE_GIT to the address of terrace's source, TERRACE_REV to a commit of it, and
# the secret TERRACE_DIGEST_KEY to a long random text. Add your cloud's login where a comment says so.
name: terrace

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  TERRACE_GIT: ${{ vars.TERRACE_GIT }}
  TERRACE_REV: ${{ vars.TERRACE_REV }}
  TERRACE_DIGEST_KEY: ${{ secrets.TERRACE_DIGEST_KEY }}
  # Finds the comment that an earlier run wrote.
  OWN_COMMENT: >-
    add | map(select(.user.login == "github-actions[bot]"
    and (.body | startswith("<!-- terrace plan -->")))) | last

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: terrace-plan-${{ github.event.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - &engine
        uses: opentofu/setup-opentofu@v1
        with:
          # A saved plan holds for one version of the engine.
          tofu_version: 1.11.5
          tofu_wrapper: false
      - &cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/terrace
          key: terrace-${{ runner.os }}-${{ runner.arch }}-${{ vars.TERRACE_REV }}
      - &install
        name: Install terrace
        run: command -v terrace || cargo install --locked --git "$TERRACE_GIT" --rev "$TERRACE_REV" terrace-cli
      # Log in to your cloud here, with a role that can only read.
      - name: Plan
        run: terrace plan --changed --base "origin/$GITHUB_BASE_REF" --lock=false --out "$RUNNER_TEMP/plan.json"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          cd "$RUNNER_TEMP"
          if [ -f plan.json ]; then
            terrace show plan.json --format markdown >plan.md
            terrace show plan.json --format html >plan.html
          else
            printf '<!-- terrace plan -->\nThe plan failed. Its log says why.\n' >plan.md
          fi
          issues="repos/$GITHUB_REPOSITORY/issues"
          earlier=$(gh api --paginate "$issues/$NUMBER/comments" | jq -rs "$OWN_COMMENT | .id // empty")
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "$issues/comments/$earlier" --field body=@plan.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@plan.md
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: plan
          path: ${{ runner.temp }}/plan.*
          overwrite: true

  # No concurrency group, since that would drop the applies of merges that follow each other closely.
  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    permissions:
      actions: read
      contents: read
      pull-requests: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - *engine
      - *cache
      - *install
      - name: Fetch the reviewed plan
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          repo="repos/$GITHUB_REPOSITORY"
          pull=$(gh api "$repo/commits/$GITHUB_SHA/pulls" |
            jq 'map(select(.merged_at)) | first // error("no pull request made this commit")')
          run=$(gh run list --workflow terrace.yml --event pull_request --status success \
            --commit "$(jq -r .head.sha <<<"$pull")" --json databaseId |
            jq 'first.databaseId // error("the pull request has no successful plan")')
          gh run download "$run" --name plan --dir "$RUNNER_TEMP"
          gh api --paginate "$repo/issues/$(jq .number <<<"$pull")/comments" |
            jq -ers "$OWN_COMMENT"' | .body | capture("Digest: .(?<it>[a-z0-9:-]+)").it' >"$RUNNER_TEMP/digest"
      # Log in to your cloud here, with a role that can make changes.
      - name: Apply
        run: |
          terrace apply "$RUNNER_TEMP/plan.json" --approve "$(cat "$RUNNER_TEMP/digest")" \
            --lock-timeout 15m --report-file "$RUNNER_TEMP/report.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: ${{ runner.temp }}/report.json
          overwrite: true

  sets:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.list.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
      - *cache
      - *install
      - id: list
        run: |
          matrix=$(terrace list --all --matrix=4)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  drift:
    name: drift (${{ matrix.name }})
    needs: sets
    # GitHub fails a job whose matrix is empty.
    if: needs.sets.outputs.matrix != '{"include":[]}'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.sets.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v5
      - *engine
      - *cache
      - *install
      # Log in to your cloud here, with a role that can only read.
      - name: Look for changes made outside
        env:
          ROOTS: ${{ toJSON(matrix.roots) }}
        run: |
          mapfile -t roots < <(jq -r '"./" + .[]' <<<"$ROOTS")
          status=0
          terrace plan "${roots[@]}" --refresh-only --detailed-exitcode --lock=false \
            --out "$RUNNER_TEMP/drift.json" || status=$?
          terrace show "$RUNNER_TEMP/drift.json" --format markdown >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
