name: lsp-indexer review
description: Index the project with language servers, and review what a pull request can break.
inputs:
  root:
    description: The project's folder.
    default: .
  base:
    description: >-
      What to compare with. The checkout needs its history (fetch-depth 0). Where the event has no base, as in a manual
      run or a branch's first push, it is the default branch, or on that branch the commit before.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  servers:
    description: Servers to use in place of the defaults, separated by spaces.
    default: ""
  min-coverage:
    description: Fail below this percentage of call sites accounted for.
    default: ""
  fail-on:
    description: >-
      Gates, separated by spaces. Any of broken-callers, possibly-broken, rules, untested, coverage-drop and risk=LEVEL.
    default: broken-callers
  upload-sarif:
    description: Upload the findings to code scanning. Needs the permission security-events write.
    default: "false"
outputs:
  sarif:
    description: The path of the SARIF file.
    value: ${{ runner.temp }}/lsp-indexer.sarif
runs:
  using: composite
  steps:
    - name: Install lsp-indexer
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/setup"
        echo "LSP_INDEXER_CACHE=$RUNNER_TEMP/lsp-indexer-cache" >>"$GITHUB_ENV"
    - name: Find the base
      id: base
      shell: bash
      env:
        ROOT: ${{ inputs.root }}
        BASE: ${{ inputs.base }}
        WAS_FORCED: ${{ github.event.forced && inputs.base == github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        if [ -z "${BASE//0/}" ] || [ "$WAS_FORCED" = true ]; then # a forced push leaves its old commit behind
          BASE="origin/${DEFAULT_BRANCH:-HEAD}"
          if git -C "$ROOT" merge-base --is-ancestor HEAD "$BASE" 2>/dev/null; then
            BASE=$(git -C "$ROOT" rev-parse --verify --quiet 'HEAD^' || echo HEAD)
          fi
        fi
        echo "ref=$BASE" >>"$GITHUB_OUTPUT"
    - name: Restore the servers and the last graph
      uses: actions/cache@v4
      with:
        path: |
          ${{ runner.temp }}/lsp-indexer-cache/servers
          ${{ runner.temp }}/lsp-indexer.graphml
        key: lsp-indexer-${{ runner.os }}-${{ inputs.root }}-${{ github.sha }}
        restore-keys: lsp-indexer-${{ runner.os }}-${{ inputs.root }}-
    - name: Index
      shell: bash
      env:
        ROOT: ${{ inputs.root }}
        SERVERS: ${{ inputs.servers }}
        MIN_COVERAGE: ${{ inputs.min-coverage }}
      run: |
        rm -rf -- "${ROOT:?}/.lsp-indexer" # a graph that the pull request committed is not to be believed
        flags=(--precise "--root=$ROOT")
        read -ra servers <<<"$SERVERS"
        for server in "${servers[@]}"; do flags+=("--server=$server"); done
        if [ -n "$MIN_COVERAGE" ]; then flags+=("--min-coverage=$MIN_COVERAGE"); fi
        if [ -f "$RUNNER_TEMP/lsp-indexer.graphml" ]; then flags+=("--from=$RUNNER_TEMP/lsp-indexer.graphml"); fi
        "$GITHUB_ACTION_PATH/scripts/lsp-indexer" index "${flags[@]}"
        "$GITHUB_ACTION_PATH/scripts/lsp-indexer" export "--root=$ROOT" -o "$RUNNER_TEMP/lsp-indexer.graphml" >/dev/null
    - name: Review
      id: review
      shell: bash
      env:
        ROOT: ${{ inputs.root }}
        BASE: ${{ steps.base.outputs.ref }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        flags=("--root=$ROOT" "--base=$BASE" --format=markdown "--sarif=$RUNNER_TEMP/lsp-indexer.sarif")
        read -ra gates <<<"$FAIL_ON"
        for gate in "${gates[@]}"; do if [ "$gate" != rules ]; then flags+=("--fail-on-$gate"); fi; done
        code=0
        "$GITHUB_ACTION_PATH/scripts/lsp-indexer" review "${flags[@]}" >>"$GITHUB_STEP_SUMMARY" || code=$?
        if [ "$code" = 0 ] || [ "$code" = 6 ]; then echo "reported=true" >>"$GITHUB_OUTPUT"; fi
        exit "$code"
    - name: Check the rules
      id: rules
      if: ${{ !cancelled() && steps.review.outputs.reported == 'true' && contains(inputs.fail-on, 'rules') }}
      shell: bash
      env:
        ROOT: ${{ inputs.root }}
        BASE: ${{ steps.base.outputs.ref }}
      run: |
        code=0
        report=$("$GITHUB_ACTION_PATH/scripts/lsp-indexer" check "--root=$ROOT" "--base=$BASE" "--sarif=$RUNNER_TEMP/lsp-indexer-rules.sarif") || code=$?
        printf '\n## Rules\n\n    %s\n' "${report//$'\n'/$'\n'    }" >>"$GITHUB_STEP_SUMMARY"
        if [ "$code" = 0 ] || [ "$code" = 6 ]; then echo "reported=true" >>"$GITHUB_OUTPUT"; fi
        exit "$code"
    - name: Upload SARIF
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.review.outputs.reported == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ runner.temp }}/lsp-indexer.sarif
        category: lsp-indexer
    - name: Upload the rules' SARIF
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.rules.outputs.reported == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ runner.temp }}/lsp-indexer-rules.sarif
        category: lsp-indexer-rules
