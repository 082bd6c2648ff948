# Splits a gate over four machines. A shard exits 0 whatever it finds; merge gives the verdict.
name: Sharded skills gate

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false # so that only a failed shard has to be run again
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true

      - uses: ./tools/skilleval
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          command: gate
          summary: false
          args: |
            --baseline=evals/baseline.jsonl
            --shard=${{ matrix.shard }}/${{ strategy.job-total }}
            --out=shard-${{ matrix.shard }}.jsonl

      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.jsonl
          overwrite: true

  verdict:
    needs: shard
    if: ${{ !cancelled() }} # merge fails, and names the shard, if one is missing
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true

      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true

      - uses: ./tools/skilleval
        with:
          command: merge
          args: |
            shards/*.jsonl
            --baseline=evals/baseline.jsonl
            --out=skilleval-reports/run.jsonl

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: skilleval-${{ github.run_attempt }}
          path: skilleval-reports
