name: bplib
channels:
  - conda-forge
dependencies:
  - python=3.11
  # The paper
  - quarto=1.9
  - jupyterlab
  - ipywidgets
  - papermill
  - seaborn
  - tabulate
  - jinja2
  # Scoring and data
  - numpy
  - scipy
  - pandas
  - scikit-learn
  - statsmodels
  - pooch
  - typer
  - tqdm
  - pillow
  - openpyxl
  - inflect
  # Models
  - pytorch>=2.9
  - torchvision
  - transformers>=5,<6
  - accelerate
  # Tests
  - pytest
  - nbval
  - hypothesis
  - hatchling
  - pip
  - pip:
      # conda-forge's builds of these lag behind what transformers 5 needs.
      - bitsandbytes>=0.50
      - diffusers>=0.43
      - peft>=0.22
      # PyPI's wheel has the C parser; conda-forge's build is pure Python, too slow for Visual Genome.
      - ijson
      - datasets
      - openai
      - opencv-python-headless
      - transformers[serving]
      # Pinned, because a new release brings new findings.
      - ruff==0.17.*
      - mypy==2.5.*
