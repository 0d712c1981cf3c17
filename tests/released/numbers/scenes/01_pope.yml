scenes_pope:
  metric: F1
  n_boot: 2,000
  n_models: '4'
  saturation:
    all:
      pope_random:
        f1:
          cv: '0.080'
          cv_ci: 0.080 \[0.061, 0.102\]
          pairs: '6'
          pairs_separated: '5'
        accuracy:
          cv: '0.065'
          cv_ci: 0.065 \[0.050, 0.080\]
          pairs: '6'
          pairs_separated: '5'
      pope_popular:
        f1:
          cv: '0.081'
          cv_ci: 0.081 \[0.061, 0.102\]
          pairs: '6'
          pairs_separated: '4'
        accuracy:
          cv: '0.065'
          cv_ci: 0.065 \[0.050, 0.081\]
          pairs: '6'
          pairs_separated: '4'
      pope_adversarial:
        f1:
          cv: '0.087'
          cv_ci: 0.087 \[0.068, 0.107\]
          pairs: '6'
          pairs_separated: '5'
        accuracy:
          cv: '0.074'
          cv_ci: 0.074 \[0.059, 0.089\]
          pairs: '6'
          pairs_separated: '4'
    full_precision:
      pope_random:
        f1:
          cv: '0.030'
          cv_ci: 0.030 \[0.018, 0.044\]
          pairs: '1'
          pairs_separated: '1'
        accuracy:
          cv: '0.025'
          cv_ci: 0.025 \[0.015, 0.036\]
          pairs: '1'
          pairs_separated: '1'
      pope_popular:
        f1:
          cv: '0.025'
          cv_ci: 0.025 \[0.011, 0.041\]
          pairs: '1'
          pairs_separated: '1'
        accuracy:
          cv: '0.019'
          cv_ci: 0.019 \[0.007, 0.032\]
          pairs: '1'
          pairs_separated: '1'
      pope_adversarial:
        f1:
          cv: '0.031'
          cv_ci: 0.031 \[0.017, 0.047\]
          pairs: '1'
          pairs_separated: '1'
        accuracy:
          cv: '0.025'
          cv_ci: 0.025 \[0.013, 0.039\]
          pairs: '1'
          pairs_separated: '1'
  n_answers: 7,128
  n_unknown: '2'
