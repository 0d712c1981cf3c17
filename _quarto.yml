project:
  type: website
  output-dir: _site
  render:
    - paper/index.qmd
    - results/published/notebooks/*.ipynb
    - results/scenes/notebooks/*.ipynb
    - results/toolkit/notebooks/*.ipynb
    - docs/*.md
  resources:
    - results/published/report_card_*.html

# Every result in the paper's prose comes from these files, which the notebooks write.
metadata-files:
  - results/published/numbers/01_pope.yml
  - results/published/numbers/02_repope.yml
  - results/published/numbers/03_dashb.yml
  - results/published/numbers/04_xpope.yml
  - results/scenes/numbers/03_dashb.yml
  - results/scenes/numbers/04_xpope.yml
  - results/scenes/numbers/06_contamination.yml

website:
  title: Beyond POPE
  navbar:
    left:
      - {text: Paper, href: paper/index.qmd}
      - text: Published study
        menu:
          - {text: POPE, href: results/published/notebooks/01_pope.ipynb}
          - {text: RePOPE, href: results/published/notebooks/02_repope.ipynb}
          - {text: DASH-B, href: results/published/notebooks/03_dashb.ipynb}
          - {text: X-POPE, href: results/published/notebooks/04_xpope.ipynb}
          - {text: Report card, href: results/published/notebooks/07_report_card.ipynb}
      - text: Scenes study
        menu:
          - {text: POPE, href: results/scenes/notebooks/01_pope.ipynb}
          - {text: RePOPE, href: results/scenes/notebooks/02_repope.ipynb}
          - {text: DASH-B, href: results/scenes/notebooks/03_dashb.ipynb}
          - {text: X-POPE, href: results/scenes/notebooks/04_xpope.ipynb}
          - {text: Perturbation, href: results/scenes/notebooks/05_perturb.ipynb}
          - {text: Contamination, href: results/scenes/notebooks/06_contamination.ipynb}
          - {text: Report card, href: results/scenes/notebooks/07_report_card.ipynb}
      - text: Toolkit
        menu:
          - {text: Running a model, href: results/toolkit/notebooks/00_inference.ipynb}
          - {text: Speed, href: results/toolkit/notebooks/08_speed.ipynb}
      - text: Manual
        menu:
          - docs/install.md
          - docs/scoring.md
          - docs/report-card.md
          - docs/notebooks.md
          - docs/metrics.md
          - docs/data.md
          - docs/formats.md
          - docs/inference.md
          - docs/models.md
          - docs/clusters.md
          - docs/speed.md
          - docs/xpope.md
          - docs/scenes.md
          - docs/contamination.md
          - docs/architecture.md

format:
  html:
    # The default theme and MathML need nothing from the internet.
    theme: default
    html-math-method: mathml
    css: paper/site.css
    toc: true
    toc-expand: true
    code-fold: true
    code-overflow: wrap
    notebook-view: false
    notebook-links: false
