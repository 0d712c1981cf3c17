published_dashb:
  metric: F1
  n_boot: 2,000
  n_models: '6'
  min_tpr: '0.882'
  max_tpr: '0.988'
  min_tnr: '0.136'
  max_tnr: '0.655'
  n_unknown_dashb: '0'
  leader:
    model: PaliGemma2-3B
    accuracy: '0.799'
    accuracy_ci: 0.799 \[0.783, 0.814\]
  saturation:
    all:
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
      dashb:
        f1:
          cv: '0.062'
          cv_ci: 0.062 \[0.056, 0.068\]
          pairs: '15'
          pairs_separated: '14'
        accuracy:
          cv: '0.119'
          cv_ci: 0.119 \[0.109, 0.129\]
          pairs: '15'
          pairs_separated: '14'
    7b:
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
      dashb:
        f1:
          cv: '0.050'
          cv_ci: 0.050 \[0.044, 0.056\]
          pairs: '6'
          pairs_separated: '6'
        accuracy:
          cv: '0.101'
          cv_ci: 0.101 \[0.090, 0.112\]
          pairs: '6'
          pairs_separated: '6'
  agreement:
    all:
      pope_adversarial:
        f1:
          spearman: −0.771
          spearman_ci: −0.771 \[−0.771, −0.257\]
          spearman_p: '0.103'
        accuracy:
          spearman: −0.771
          spearman_ci: −0.771 \[−0.772, −0.543\]
          spearman_p: '0.103'
      rescored_adversarial:
        f1:
          spearman: −0.771
          spearman_ci: −0.771 \[−0.771, −0.371\]
          spearman_p: '0.103'
        accuracy:
          spearman: −0.771
          spearman_ci: −0.771 \[−0.829, −0.371\]
          spearman_p: '0.103'
    7b:
      pope_adversarial:
        f1:
          spearman: −0.400
          spearman_ci: −0.400 \[−0.400, 0.400\]
          spearman_p: '0.750'
        accuracy:
          spearman: −0.400
          spearman_ci: −0.400 \[−0.400, 0.200\]
          spearman_p: '0.750'
      rescored_adversarial:
        f1:
          spearman: −0.400
          spearman_ci: −0.400 \[−0.400, 0.200\]
          spearman_p: '0.750'
        accuracy:
          spearman: −0.400
          spearman_ci: −0.400 \[−0.400, 0.200\]
          spearman_p: '0.750'
  n_answers: 34,092
  n_unknown: '5'
