# Compares two models on the same skills and cases, when asked to. The job fails if the candidate
# is worse.
name: Compare models

on:
  workflow_dispatch:
    inputs:
      current:
        description: The model in use
        required: true
      candidate:
        description: The model to try
        required: true

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true

      - uses: ./tools/skilleval
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          command: compare
          args: |
            --model=${{ inputs.current }}
            --model=${{ inputs.candidate }}
            --repeats=3

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: skilleval-${{ github.run_attempt }}
          path: skilleval-reports
