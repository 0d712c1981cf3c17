# `./run paper` adds this when results/predictions holds runs. Git ignores the pages.
project:
  render:
    - results/local/yours/notebooks/*.ipynb

website:
  navbar:
    right:
      - text: With your runs
        menu:
          - {text: POPE, href: results/local/yours/notebooks/01_pope.ipynb}
          - {text: RePOPE, href: results/local/yours/notebooks/02_repope.ipynb}
          - {text: DASH-B, href: results/local/yours/notebooks/03_dashb.ipynb}
          - {text: X-POPE, href: results/local/yours/notebooks/04_xpope.ipynb}
