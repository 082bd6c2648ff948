# Plays the base branch's skills and the pull request's side by side, and comments with the verdict.
# It needs no baseline, and a provider's drift touches both sides alike.
name: Skills A/B check

on:
  pull_request:
    paths:
      - skills/**

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: skills-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    # A fork's pull request gets no secrets. Do not switch to pull_request_target to give it some:
    # its skilleval.yaml could send your key anywhere.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          fetch-depth: 2 # HEAD is the trial merge, and HEAD^1 the base branch
          persist-credentials: false

      - uses: ./tools/skilleval
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          command: compare
          args: |
            --skills=git:HEAD^1
            --skills=skills
            --quick
            --blame

      - name: Comment
        if: ${{ !cancelled() && hashFiles('skilleval-reports/report.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file skilleval-reports/report.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: skilleval-${{ github.run_attempt }}
          path: skilleval-reports
