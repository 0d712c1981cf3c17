published_pope:
  metric: F1
  n_boot: 2,000
  n_models: '6'
  saturation:
    all:
      pope_random:
        f1:
          cv: '0.064'
          cv_ci: 0.064 \[0.058, 0.071\]
          pairs: '15'
          pairs_separated: '12'
        accuracy:
          cv: '0.048'
          cv_ci: 0.048 \[0.043, 0.052\]
          pairs: '15'
          pairs_separated: '11'
      pope_popular:
        f1:
          cv: '0.052'
          cv_ci: 0.052 \[0.045, 0.059\]
          pairs: '15'
          pairs_separated: '8'
        accuracy:
          cv: '0.034'
          cv_ci: 0.034 \[0.030, 0.040\]
          pairs: '15'
          pairs_separated: '9'
      pope_adversarial:
        f1:
          cv: '0.097'
          cv_ci: 0.097 \[0.088, 0.106\]
          pairs: '15'
          pairs_separated: '13'
        accuracy:
          cv: '0.067'
          cv_ci: 0.067 \[0.061, 0.073\]
          pairs: '15'
          pairs_separated: '13'
    7b:
      pope_random:
        f1:
          cv: '0.017'
          cv_ci: 0.017 \[0.013, 0.021\]
          pairs: '6'
          pairs_separated: '5'
        accuracy:
          cv: '0.014'
          cv_ci: 0.014 \[0.011, 0.017\]
          pairs: '6'
          pairs_separated: '3'
      pope_popular:
        f1:
          cv: '0.003'
          cv_ci: 0.003 \[0.002, 0.008\]
          pairs: '6'
          pairs_separated: '0'
        accuracy:
          cv: '0.008'
          cv_ci: 0.008 \[0.004, 0.013\]
          pairs: '6'
          pairs_separated: '1'
      pope_adversarial:
        f1:
          cv: '0.014'
          cv_ci: 0.014 \[0.009, 0.019\]
          pairs: '6'
          pairs_separated: '4'
        accuracy:
          cv: '0.024'
          cv_ci: 0.024 \[0.019, 0.030\]
          pairs: '6'
          pairs_separated: '4'
  n_answers: 54,000
  n_unknown: '15'
