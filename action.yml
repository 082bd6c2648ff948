name: skilleval
description: Test an agent's skills, and write the verdict to the job summary.

inputs:
  command:
    description: One of gate, run, compare, diff, merge, blame or report.
    default: gate
  args:
    description: >-
      The command's arguments, one a line, such as --baseline=evals/baseline.jsonl.
      Each line is one argument, and no shell reads it; only a line that is not a flag
      and holds * is expanded to the files that it matches.
    default: ""
  working-directory:
    description: Where to run, and to find skilleval.yaml.
    default: "."
  reports:
    description: The folder for report.html, report.md, report.xml and report.json.
    default: skilleval-reports
  summary:
    description: Whether to add the Markdown report to the job summary.
    default: "true"

outputs:
  exit-code:
    description: 0 fine; 1 a regression or a missed minimum; 2 bad input; 3 no verdict.
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The full path of the folder of reports.
    value: ${{ steps.run.outputs.reports }}

runs:
  using: composite
  steps:
    - id: go
      shell: bash
      run: echo "version=$(awk '$1 == "go" { print $2 }' "$GITHUB_ACTION_PATH/go.mod")" >>"$GITHUB_OUTPUT"
    - uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.go.outputs.version }}
        cache: false
    - name: Build skilleval
      shell: bash
      run: |
        go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/skilleval-bin/" ./cmd/skilleval
        echo "$RUNNER_TEMP/skilleval-bin" >>"$GITHUB_PATH"
    - id: run
      name: Run skilleval
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORTS: ${{ inputs.reports }}
        INPUT_SUMMARY: ${{ inputs.summary }}
      run: |
        args=()
        while read -r line; do
          line=${line%$'\r'}
          if [[ $line != -* && $line == *'*'* ]] && matches=$(compgen -G "$line" | sort); then
            while IFS= read -r file; do args+=("$file"); done <<<"$matches"
          elif [[ -n $line ]]; then
            args+=("$line")
          fi
        done <<<"$INPUT_ARGS"

        mkdir -p -- "$INPUT_REPORTS"
        reports=$(cd -- "$INPUT_REPORTS" && pwd)
        for extension in html md xml json; do
          rm -f "$reports/report.$extension" # an earlier verdict must not stand in for this one
          args+=("--report=$reports/report.$extension")
        done

        code=0
        skilleval "$INPUT_COMMAND" "${args[@]}" || code=$?
        if [[ $INPUT_SUMMARY == true && -f $reports/report.md ]]; then
          cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        printf 'exit-code=%s\nreports=%s\n' "$code" "$reports" >>"$GITHUB_OUTPUT"
        exit "$code"
