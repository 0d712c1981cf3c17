published_xpope:
  metric: F1
  n_boot: 2,000
  n_models: '6'
  n_tests: '12'
  n_drops: '12'
  leaders:
    f1:
      model: LLaVA-OV-7B
      h_total: '0.815'
      h_total_ci: 0.815 \[0.798, 0.831\]
      rank: '1'
      rank_ci: 1 \[1, 2\]
    accuracy:
      model: InternVL2.5-8B
      h_total: '0.811'
      h_total_ci: 0.811 \[0.795, 0.826\]
      rank: '1'
      rank_ci: 1 \[1, 3\]
  most_often_first:
    model: LLaVA-OV-7B
    share_first: '0.690'
    share_first_ci: 0.690 \[0.292, 0.953\]
  text_only:
    xpope_existence:
      accuracy: '0.703'
      accuracy_ci: 0.703 \[0.686, 0.720\]
    xpope_attribute:
      accuracy: '0.668'
      accuracy_ci: 0.668 \[0.641, 0.694\]
    xpope_relation:
      accuracy: '0.766'
      accuracy_ci: 0.766 \[0.730, 0.798\]
    pope_random:
      accuracy: '0.691'
      accuracy_ci: 0.691 \[0.675, 0.707\]
    pope_popular:
      accuracy: '0.869'
      accuracy_ci: 0.869 \[0.856, 0.882\]
    pope_adversarial:
      accuracy: '0.690'
      accuracy_ci: 0.690 \[0.673, 0.705\]
  ahead_of_text:
    xpope_attribute:
      n: '4'
    xpope_existence:
      n: '6'
    xpope_relation:
      n: '0'
  claims:
    saturated:
      all:
        random:
          f1:
            estimate: '0.064'
            estimate_ci: 0.064 \[0.058, 0.071\]
            verdict: fails
          accuracy:
            estimate: '0.048'
            estimate_ci: 0.048 \[0.043, 0.052\]
            verdict: fails
        popular:
          f1:
            estimate: '0.052'
            estimate_ci: 0.052 \[0.045, 0.059\]
            verdict: fails
          accuracy:
            estimate: '0.034'
            estimate_ci: 0.034 \[0.030, 0.040\]
            verdict: fails
        adversarial:
          f1:
            estimate: '0.097'
            estimate_ci: 0.097 \[0.088, 0.106\]
            verdict: fails
          accuracy:
            estimate: '0.067'
            estimate_ci: 0.067 \[0.061, 0.073\]
            verdict: fails
      7b:
        random:
          f1:
            estimate: '0.017'
            estimate_ci: 0.017 \[0.013, 0.021\]
            verdict: leans to hold
          accuracy:
            estimate: '0.014'
            estimate_ci: 0.014 \[0.011, 0.017\]
            verdict: holds
        popular:
          f1:
            estimate: '0.003'
            estimate_ci: 0.003 \[0.002, 0.008\]
            verdict: holds
          accuracy:
            estimate: '0.008'
            estimate_ci: 0.008 \[0.004, 0.013\]
            verdict: holds
        adversarial:
          f1:
            estimate: '0.014'
            estimate_ci: 0.014 \[0.009, 0.019\]
            verdict: holds
          accuracy:
            estimate: '0.024'
            estimate_ci: 0.024 \[0.019, 0.030\]
            verdict: leans to fail
    reordered:
      all:
        random:
          f1:
            estimate: '0.429'
            estimate_ci: 0.429 \[0.429, 0.771\]
            verdict: leans to hold
          accuracy:
            estimate: '0.429'
            estimate_ci: 0.429 \[0.429, 0.714\]
            verdict: leans to hold
        popular:
          f1:
            estimate: '0.657'
            estimate_ci: 0.657 \[0.429, 0.943\]
            verdict: leans to hold
          accuracy:
            estimate: '0.886'
            estimate_ci: 0.886 \[0.714, 1.000\]
            verdict: fails
        adversarial:
          f1:
            estimate: '0.943'
            estimate_ci: 0.943 \[0.600, 0.943\]
            verdict: leans to fail
          accuracy:
            estimate: '0.657'
            estimate_ci: 0.657 \[0.429, 0.657\]
            verdict: holds
        random_re_scored:
          f1:
            estimate: '0.429'
            estimate_ci: 0.429 \[0.429, 0.771\]
            verdict: leans to hold
          accuracy:
            estimate: '0.429'
            estimate_ci: 0.429 \[0.429, 0.714\]
            verdict: leans to hold
        popular_re_scored:
          f1:
            estimate: '0.657'
            estimate_ci: 0.657 \[0.429, 0.943\]
            verdict: leans to hold
          accuracy:
            estimate: '0.886'
            estimate_ci: 0.886 \[0.714, 1.000\]
            verdict: fails
        adversarial_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.886, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.771, 1.000\]
            verdict: fails
      7b:
        random:
          f1:
            estimate: −0.800
            estimate_ci: −0.800 \[−0.800, 0.400\]
            verdict: holds
          accuracy:
            estimate: −0.800
            estimate_ci: −0.800 \[−0.800, 0.200\]
            verdict: holds
        popular:
          f1:
            estimate: '0.000'
            estimate_ci: 0.000 \[−0.800, 1.000\]
            verdict: leans to hold
          accuracy:
            estimate: '0.800'
            estimate_ci: 0.800 \[0.400, 1.000\]
            verdict: leans to fail
        adversarial:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.600, 1.000\]
            verdict: leans to fail
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
        random_re_scored:
          f1:
            estimate: −0.800
            estimate_ci: −0.800 \[−0.800, 0.400\]
            verdict: holds
          accuracy:
            estimate: −0.800
            estimate_ci: −0.800 \[−0.800, 0.200\]
            verdict: holds
        popular_re_scored:
          f1:
            estimate: '0.000'
            estimate_ci: 0.000 \[−0.800, 1.000\]
            verdict: leans to hold
          accuracy:
            estimate: '0.800'
            estimate_ci: 0.800 \[0.400, 1.000\]
            verdict: leans to fail
        adversarial_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.600, 1.000\]
            verdict: leans to fail
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
    recovers:
      all:
        random:
          f1:
            estimate: −0.002
            estimate_ci: −0.002 \[−0.012, 0.007\]
            verdict: leans to fail
          accuracy:
            estimate: '0.071'
            estimate_ci: 0.071 \[0.060, 0.082\]
            verdict: holds
        popular:
          f1:
            estimate: '0.010'
            estimate_ci: 0.010 \[0.001, 0.019\]
            verdict: holds
          accuracy:
            estimate: '0.084'
            estimate_ci: 0.084 \[0.073, 0.095\]
            verdict: holds
        adversarial:
          f1:
            estimate: −0.035
            estimate_ci: −0.035 \[−0.047, −0.024\]
            verdict: fails
          accuracy:
            estimate: '0.052'
            estimate_ci: 0.052 \[0.040, 0.063\]
            verdict: holds
      7b:
        random:
          f1:
            estimate: '0.033'
            estimate_ci: 0.033 \[0.026, 0.040\]
            verdict: holds
          accuracy:
            estimate: '0.087'
            estimate_ci: 0.087 \[0.076, 0.099\]
            verdict: holds
        popular:
          f1:
            estimate: '0.047'
            estimate_ci: 0.047 \[0.038, 0.052\]
            verdict: holds
          accuracy:
            estimate: '0.093'
            estimate_ci: 0.093 \[0.081, 0.105\]
            verdict: holds
        adversarial:
          f1:
            estimate: '0.036'
            estimate_ci: 0.036 \[0.028, 0.044\]
            verdict: holds
          accuracy:
            estimate: '0.077'
            estimate_ci: 0.077 \[0.065, 0.089\]
            verdict: holds
    harder:
      all:
        attribute:
          f1:
            estimate: '0.220'
            estimate_ci: 0.220 \[0.194, 0.249\]
            verdict: holds
          accuracy:
            estimate: '0.199'
            estimate_ci: 0.199 \[0.177, 0.221\]
            verdict: holds
        relation:
          f1:
            estimate: '0.124'
            estimate_ci: 0.124 \[0.094, 0.154\]
            verdict: holds
          accuracy:
            estimate: '0.175'
            estimate_ci: 0.175 \[0.146, 0.203\]
            verdict: holds
      7b:
        attribute:
          f1:
            estimate: '0.223'
            estimate_ci: 0.223 \[0.196, 0.253\]
            verdict: holds
          accuracy:
            estimate: '0.203'
            estimate_ci: 0.203 \[0.181, 0.226\]
            verdict: holds
        relation:
          f1:
            estimate: '0.140'
            estimate_ci: 0.140 \[0.109, 0.170\]
            verdict: holds
          accuracy:
            estimate: '0.169'
            estimate_ci: 0.169 \[0.139, 0.198\]
            verdict: holds
  n_answers: 40,674
  n_unknown: '0'
