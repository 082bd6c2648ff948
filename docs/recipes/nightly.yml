# Gates the skills every night against evals/baseline.jsonl, which is committed beside them,
# and draws the trend of the nights so far. The model, skills and cases come from skilleval.yaml.
name: Nightly skills gate

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: skills-nightly

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true

      # Earlier nights live in the cache. If it is evicted, only the trend starts over.
      - uses: actions/cache/restore@v4
        with:
          path: nights
          key: skilleval-nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skilleval-nights-

      - uses: ./tools/skilleval
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          command: gate
          args: |
            --baseline=evals/baseline.jsonl
            --blame
            --out=nights/${{ github.run_id }}-${{ github.run_attempt }}.jsonl

      - name: Draw the trend
        if: ${{ !cancelled() && hashFiles('nights/*.jsonl') != '' }}
        run: |
          find nights -name '*.jsonl' -mtime +365 -delete
          skilleval report evals/baseline.jsonl nights/*.jsonl --format markdown \
            --report skilleval-reports/trend.html >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: nights
          key: skilleval-nights-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: skilleval-${{ github.run_attempt }}
          path: |
            skilleval-reports
            nights/${{ github.run_id }}-${{ github.run_attempt }}.jsonl
