scenes_repope:
  metric: F1
  n_boot: 2,000
  n_models: '4'
  label_changes:
    random:
      n: '594'
      kept: '594'
      yes_to_no: '27'
      no_to_yes: '6'
      yes_removed: '0'
    popular:
      n: '594'
      kept: '594'
      yes_to_no: '27'
      no_to_yes: '10'
      yes_removed: '0'
    adversarial:
      n: '594'
      kept: '594'
      yes_to_no: '27'
      no_to_yes: '25'
      yes_removed: '0'
  n_tests: '12'
  n_significant: '12'
  agreement:
    all:
      repope_random:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
      repope_popular:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
      repope_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
      rescored_random:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
      rescored_popular:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
      rescored_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
    full_precision:
      repope_random:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
      repope_popular:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
      repope_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
      rescored_random:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
      rescored_popular:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
      rescored_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
  n_answers: 14,256
  n_unknown: '4'
