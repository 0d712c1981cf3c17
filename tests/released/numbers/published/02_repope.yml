published_repope:
  metric: F1
  n_boot: 2,000
  n_models: '6'
  label_changes:
    random:
      n: 3,000
      kept: 2,774
      yes_to_no: '139'
      no_to_yes: '5'
      yes_removed: '207'
    popular:
      n: 3,000
      kept: 2,727
      yes_to_no: '139'
      no_to_yes: '39'
      yes_removed: '207'
    adversarial:
      n: 3,000
      kept: 2,684
      yes_to_no: '139'
      no_to_yes: '33'
      yes_removed: '207'
  n_tests: '18'
  n_significant: '12'
  agreement:
    all:
      repope_random:
        f1:
          spearman: '0.429'
          spearman_ci: 0.429 \[0.429, 0.771\]
        accuracy:
          spearman: '0.429'
          spearman_ci: 0.429 \[0.429, 0.714\]
      repope_popular:
        f1:
          spearman: '0.657'
          spearman_ci: 0.657 \[0.429, 0.943\]
        accuracy:
          spearman: '0.886'
          spearman_ci: 0.886 \[0.714, 1.000\]
      repope_adversarial:
        f1:
          spearman: '0.943'
          spearman_ci: 0.943 \[0.600, 0.943\]
        accuracy:
          spearman: '0.657'
          spearman_ci: 0.657 \[0.429, 0.657\]
      rescored_random:
        f1:
          spearman: '0.429'
          spearman_ci: 0.429 \[0.429, 0.771\]
        accuracy:
          spearman: '0.429'
          spearman_ci: 0.429 \[0.429, 0.714\]
      rescored_popular:
        f1:
          spearman: '0.657'
          spearman_ci: 0.657 \[0.429, 0.943\]
        accuracy:
          spearman: '0.886'
          spearman_ci: 0.886 \[0.714, 1.000\]
      rescored_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.886, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.771, 1.000\]
    7b:
      repope_random:
        f1:
          spearman: −0.800
          spearman_ci: −0.800 \[−0.800, 0.400\]
        accuracy:
          spearman: −0.800
          spearman_ci: −0.800 \[−0.800, 0.200\]
      repope_popular:
        f1:
          spearman: '0.000'
          spearman_ci: 0.000 \[−0.800, 1.000\]
        accuracy:
          spearman: '0.800'
          spearman_ci: 0.800 \[0.400, 1.000\]
      repope_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.600, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
      rescored_random:
        f1:
          spearman: −0.800
          spearman_ci: −0.800 \[−0.800, 0.400\]
        accuracy:
          spearman: −0.800
          spearman_ci: −0.800 \[−0.800, 0.200\]
      rescored_popular:
        f1:
          spearman: '0.000'
          spearman_ci: 0.000 \[−0.800, 1.000\]
        accuracy:
          spearman: '0.800'
          spearman_ci: 0.800 \[0.400, 1.000\]
      rescored_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.600, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
  n_answers: 103,110
  n_unknown: '30'
