scenes_dashb:
  metric: F1
  n_boot: 2,000
  n_models: '4'
  min_tpr: '0.107'
  max_tpr: '0.987'
  min_tnr: '0.987'
  max_tnr: '1.000'
  n_unknown_dashb: '0'
  leader:
    model: SmolVLM-500M
    accuracy: '0.987'
    accuracy_ci: 0.987 \[0.949, 0.996\]
  saturation:
    all:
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
      dashb:
        f1:
          cv: '0.492'
          cv_ci: 0.492 \[0.399, 0.596\]
          pairs: '6'
          pairs_separated: '6'
        accuracy:
          cv: '0.228'
          cv_ci: 0.228 \[0.201, 0.254\]
          pairs: '6'
          pairs_separated: '6'
    full_precision:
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
      dashb:
        f1:
          cv: '0.314'
          cv_ci: 0.314 \[0.228, 0.416\]
          pairs: '1'
          pairs_separated: '1'
        accuracy:
          cv: '0.189'
          cv_ci: 0.189 \[0.150, 0.224\]
          pairs: '1'
          pairs_separated: '1'
  agreement:
    all:
      pope_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
          spearman_p: '0.083'
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
          spearman_p: '0.083'
      rescored_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
          spearman_p: '0.083'
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[0.800, 1.000\]
          spearman_p: '0.083'
    full_precision:
      pope_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
          spearman_p: '1.000'
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
          spearman_p: '1.000'
      rescored_adversarial:
        f1:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
          spearman_p: '1.000'
        accuracy:
          spearman: '1.000'
          spearman_ci: 1.000 \[1.000, 1.000\]
          spearman_p: '1.000'
  n_answers: 3,576
  n_unknown: '0'
