scenes_xpope:
  metric: F1
  n_boot: 2,000
  n_models: '4'
  n_tests: '8'
  n_drops: '8'
  leaders:
    f1:
      model: SmolVLM-500M
      h_total: '0.666'
      h_total_ci: 0.666 \[0.616, 0.704\]
      rank: '1'
      rank_ci: 1 \[1, 2\]
    accuracy:
      model: SmolVLM-500M
      h_total: '0.739'
      h_total_ci: 0.739 \[0.708, 0.762\]
      rank: '1'
      rank_ci: 1 \[1, 1\]
  most_often_first:
    model: SmolVLM-500M
    share_first: '0.947'
    share_first_ci: 0.947 \[0.392, 1.000\]
  text_only:
    xpope_existence:
      accuracy: '0.233'
      accuracy_ci: 0.233 \[0.185, 0.278\]
    xpope_attribute:
      accuracy: '0.160'
      accuracy_ci: 0.160 \[0.124, 0.196\]
    xpope_relation:
      accuracy: '0.070'
      accuracy_ci: 0.070 \[0.040, 0.102\]
    pope_random:
      accuracy: '0.581'
      accuracy_ci: 0.581 \[0.542, 0.618\]
    pope_popular:
      accuracy: '0.830'
      accuracy_ci: 0.830 \[0.792, 0.865\]
    pope_adversarial:
      accuracy: '0.539'
      accuracy_ci: 0.539 \[0.500, 0.581\]
  ahead_of_text:
    xpope_attribute:
      n: '4'
    xpope_existence:
      n: '4'
    xpope_relation:
      n: '4'
  claims:
    saturated:
      all:
        random:
          f1:
            estimate: '0.080'
            estimate_ci: 0.080 \[0.061, 0.102\]
            verdict: fails
          accuracy:
            estimate: '0.065'
            estimate_ci: 0.065 \[0.050, 0.080\]
            verdict: fails
        popular:
          f1:
            estimate: '0.081'
            estimate_ci: 0.081 \[0.061, 0.102\]
            verdict: fails
          accuracy:
            estimate: '0.065'
            estimate_ci: 0.065 \[0.050, 0.081\]
            verdict: fails
        adversarial:
          f1:
            estimate: '0.087'
            estimate_ci: 0.087 \[0.068, 0.107\]
            verdict: fails
          accuracy:
            estimate: '0.074'
            estimate_ci: 0.074 \[0.059, 0.089\]
            verdict: fails
      full_precision:
        random:
          f1:
            estimate: '0.030'
            estimate_ci: 0.030 \[0.018, 0.044\]
            verdict: leans to fail
          accuracy:
            estimate: '0.025'
            estimate_ci: 0.025 \[0.015, 0.036\]
            verdict: leans to fail
        popular:
          f1:
            estimate: '0.025'
            estimate_ci: 0.025 \[0.011, 0.041\]
            verdict: leans to fail
          accuracy:
            estimate: '0.019'
            estimate_ci: 0.019 \[0.007, 0.032\]
            verdict: leans to hold
        adversarial:
          f1:
            estimate: '0.031'
            estimate_ci: 0.031 \[0.017, 0.047\]
            verdict: leans to fail
          accuracy:
            estimate: '0.025'
            estimate_ci: 0.025 \[0.013, 0.039\]
            verdict: leans to fail
    reordered:
      all:
        random:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
        popular:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
        adversarial:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
        random_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
        popular_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
        adversarial_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[0.800, 1.000\]
            verdict: fails
      full_precision:
        random:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
        popular:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
        adversarial:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
        random_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
        popular_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
        adversarial_re_scored:
          f1:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
          accuracy:
            estimate: '1.000'
            estimate_ci: 1.000 \[1.000, 1.000\]
            verdict: fails
    recovers:
      all:
        random:
          f1:
            estimate: '0.411'
            estimate_ci: 0.411 \[0.320, 0.518\]
            verdict: holds
          accuracy:
            estimate: '0.163'
            estimate_ci: 0.163 \[0.131, 0.194\]
            verdict: holds
        popular:
          f1:
            estimate: '0.411'
            estimate_ci: 0.411 \[0.317, 0.516\]
            verdict: holds
          accuracy:
            estimate: '0.162'
            estimate_ci: 0.162 \[0.130, 0.194\]
            verdict: holds
        adversarial:
          f1:
            estimate: '0.405'
            estimate_ci: 0.405 \[0.310, 0.512\]
            verdict: holds
          accuracy:
            estimate: '0.154'
            estimate_ci: 0.154 \[0.120, 0.187\]
            verdict: holds
      full_precision:
        random:
          f1:
            estimate: '0.284'
            estimate_ci: 0.284 \[0.197, 0.386\]
            verdict: holds
          accuracy:
            estimate: '0.164'
            estimate_ci: 0.164 \[0.125, 0.199\]
            verdict: holds
        popular:
          f1:
            estimate: '0.290'
            estimate_ci: 0.290 \[0.205, 0.394\]
            verdict: holds
          accuracy:
            estimate: '0.170'
            estimate_ci: 0.170 \[0.130, 0.207\]
            verdict: holds
        adversarial:
          f1:
            estimate: '0.283'
            estimate_ci: 0.283 \[0.198, 0.386\]
            verdict: holds
          accuracy:
            estimate: '0.164'
            estimate_ci: 0.164 \[0.124, 0.202\]
            verdict: holds
    harder:
      all:
        attribute:
          f1:
            estimate: '0.393'
            estimate_ci: 0.393 \[0.340, 0.436\]
            verdict: holds
          accuracy:
            estimate: '0.285'
            estimate_ci: 0.285 \[0.245, 0.316\]
            verdict: holds
        relation:
          f1:
            estimate: '0.437'
            estimate_ci: 0.437 \[0.375, 0.490\]
            verdict: holds
          accuracy:
            estimate: '0.336'
            estimate_ci: 0.336 \[0.291, 0.369\]
            verdict: holds
      full_precision:
        attribute:
          f1:
            estimate: '0.409'
            estimate_ci: 0.409 \[0.345, 0.458\]
            verdict: holds
          accuracy:
            estimate: '0.309'
            estimate_ci: 0.309 \[0.259, 0.341\]
            verdict: holds
        relation:
          f1:
            estimate: '0.384'
            estimate_ci: 0.384 \[0.314, 0.440\]
            verdict: holds
          accuracy:
            estimate: '0.335'
            estimate_ci: 0.335 \[0.283, 0.372\]
            verdict: holds
  n_answers: 4,000
  n_unknown: '0'
