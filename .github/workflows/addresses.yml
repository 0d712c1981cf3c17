name: Check the download addresses

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  addresses:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ./run pytest tests/datasets/test_addresses.py
        env:
          BPLIB_CHECK_ADDRESSES: "1"
