# Copy to .github/workflows/sheets.yml, and set the repository variable OPSHEET_URL to opsheet's git URL.
name: sheets
on: pull_request
permissions:
  contents: read
jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # HEAD is the pull request merged into its base, so HEAD^ is the base.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "git+$OPSHEET_URL"
        env:
          OPSHEET_URL: ${{ vars.OPSHEET_URL }}
      - run: opsheet validate ops --format github
      - run: test -z "$(git ls-tree HEAD^ ops)" || opsheet diff HEAD^:ops ops
