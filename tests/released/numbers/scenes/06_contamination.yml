scenes_contamination:
  simulation:
    equal:
      any_drop: '0.461'
      exact_test: '0.032'
      ours: '0.000'
    harder:
      any_drop: '0.927'
      exact_test: '0.462'
      ours: '0.002'
    varied:
      any_drop: '0.782'
      exact_test: '0.467'
      ours: '0.044'
    drop10:
      any_drop: '1.000'
      exact_test: '0.957'
      ours: '0.367'
    drop15:
      any_drop: '1.000'
      exact_test: '1.000'
      ours: '0.876'
  n_simulations: 1,000
  models:
    smolvlm_256m:
      original_accuracy: '0.381'
      perturbed_accuracy: '0.357'
      delta: −0.024
      delta_ci: −0.024 \[−0.110, 0.057\]
      lost: '49'
      gained: '44'
      p_value: '0.662'
      verdict: no\_evidence
      detectable_drop: '0.155'
      blind_accuracy: '0.260'
    smolvlm_500m:
      original_accuracy: '0.510'
      perturbed_accuracy: '0.548'
      delta: '0.038'
      delta_ci: 0.038 \[−0.062, 0.143\]
      lost: '49'
      gained: '57'
      p_value: '0.092'
      verdict: no\_evidence
      detectable_drop: '0.211'
      blind_accuracy: '0.260'
    lora_epoch1:
      original_accuracy: '0.243'
      perturbed_accuracy: '0.248'
      delta: '0.005'
      delta_ci: 0.005 \[−0.086, 0.090\]
      lost: '51'
      gained: '52'
      p_value: '0.004'
      verdict: contaminated
      detectable_drop: '0.195'
      blind_accuracy: '0.300'
    lora_epoch2:
      original_accuracy: '0.248'
      perturbed_accuracy: '0.229'
      delta: −0.019
      delta_ci: −0.019 \[−0.095, 0.071\]
      lost: '52'
      gained: '48'
      p_value: \<0.001
      verdict: contaminated
      detectable_drop: '0.204'
      blind_accuracy: '0.240'
    lora_epoch3:
      original_accuracy: '0.500'
      perturbed_accuracy: '0.252'
      delta: −0.248
      delta_ci: −0.248 \[−0.333, −0.167\]
      lost: '84'
      gained: '32'
      p_value: \<0.001
      verdict: contaminated
      detectable_drop: '0.181'
      blind_accuracy: '0.260'
    lora_epoch5:
      original_accuracy: '0.619'
      perturbed_accuracy: '0.290'
      delta: −0.329
      delta_ci: −0.329 \[−0.414, −0.248\]
      lost: '101'
      gained: '32'
      p_value: \<0.001
      verdict: contaminated
      detectable_drop: '0.169'
      blind_accuracy: '0.200'
    standard_epoch1:
      original_accuracy: '0.290'
      perturbed_accuracy: '0.171'
      delta: −0.119
      delta_ci: −0.119 \[−0.200, −0.029\]
      lost: '59'
      gained: '34'
      p_value: \<0.001
      verdict: contaminated
      detectable_drop: '0.207'
      blind_accuracy: '0.320'
    standard_epoch2:
      original_accuracy: '0.257'
      perturbed_accuracy: '0.229'
      delta: −0.029
      delta_ci: −0.029 \[−0.110, 0.062\]
      lost: '54'
      gained: '48'
      p_value: \<0.001
      verdict: contaminated
      detectable_drop: '0.205'
      blind_accuracy: '0.240'
    standard_epoch3:
      original_accuracy: '0.500'
      perturbed_accuracy: '0.219'
      delta: −0.281
      delta_ci: −0.281 \[−0.376, −0.186\]
      lost: '97'
      gained: '38'
      p_value: \<0.001
      verdict: contaminated
      detectable_drop: '0.190'
      blind_accuracy: '0.280'
    standard_epoch5:
      original_accuracy: '0.667'
      perturbed_accuracy: '0.181'
      delta: −0.486
      delta_ci: −0.486 \[−0.576, −0.390\]
      lost: '125'
      gained: '23'
      p_value: \<0.001
      verdict: contaminated
      detectable_drop: '0.195'
      blind_accuracy: '0.300'
    control_epoch1:
      original_accuracy: '0.314'
      perturbed_accuracy: '0.310'
      delta: −0.005
      delta_ci: −0.005 \[−0.110, 0.105\]
      lost: '56'
      gained: '55'
      p_value: '0.578'
      verdict: no\_evidence
      detectable_drop: '0.196'
      blind_accuracy: '0.220'
    control_epoch2:
      original_accuracy: '0.300'
      perturbed_accuracy: '0.314'
      delta: '0.014'
      delta_ci: 0.014 \[−0.067, 0.095\]
      lost: '51'
      gained: '54'
      p_value: '1.000'
      verdict: no\_evidence
      detectable_drop: '0.193'
      blind_accuracy: '0.280'
    control_epoch3:
      original_accuracy: '0.367'
      perturbed_accuracy: '0.300'
      delta: −0.067
      delta_ci: −0.067 \[−0.162, 0.024\]
      lost: '58'
      gained: '44'
      p_value: '0.196'
      verdict: no\_evidence
      detectable_drop: '0.172'
      blind_accuracy: '0.240'
    control_epoch5:
      original_accuracy: '0.495'
      perturbed_accuracy: '0.490'
      delta: −0.005
      delta_ci: −0.005 \[−0.100, 0.090\]
      lost: '54'
      gained: '53'
      p_value: '1.000'
      verdict: no\_evidence
      detectable_drop: '0.171'
      blind_accuracy: '0.220'
  n_questions: '210'
  n_scenes: '42'
  n_baseline: '50'
  n_epochs: '5'
  detectors:
    ours:
      found: '8'
      n_leaked: '8'
      false_alarms: '0'
      n_others: '6'
      practical: 'yes'
      reliable: 'yes'
      consistent: 'yes'
    ours_holm:
      found: '8'
      n_leaked: '8'
      false_alarms: '0'
      n_others: '6'
      practical: 'yes'
      reliable: 'yes'
      consistent: 'yes'
    referenced:
      found: '5'
      n_leaked: '8'
      false_alarms: '0'
      n_others: '6'
      practical: 'no'
      reliable: 'no'
      consistent: 'yes'
    exact_test:
      found: '5'
      n_leaked: '8'
      false_alarms: '0'
      n_others: '6'
      practical: 'yes'
      reliable: 'no'
      consistent: 'no'
    any_drop:
      found: '7'
      n_leaked: '8'
      false_alarms: '4'
      n_others: '6'
      practical: 'yes'
      reliable: 'no'
      consistent: 'no'
    circular:
      found: '8'
      n_leaked: '8'
      false_alarms: '5'
      n_others: '6'
      practical: 'no'
      reliable: 'yes'
      consistent: 'no'
    confusion:
      found: '5'
      n_leaked: '8'
      false_alarms: '0'
      n_others: '6'
      practical: 'yes'
      reliable: 'no'
      consistent: 'no'
    leakage:
      found: '4'
      n_leaked: '8'
      false_alarms: '1'
      n_others: '6'
      practical: 'no'
      reliable: 'no'
      consistent: 'no'
  facts:
    smolvlm_256m:
      position:
        original_accuracy: '0.286'
        perturbed_accuracy: '0.226'
      count:
        original_accuracy: '0.357'
        perturbed_accuracy: '0.238'
      colour:
        original_accuracy: '0.488'
        perturbed_accuracy: '0.548'
    smolvlm_500m:
      position:
        original_accuracy: '0.417'
        perturbed_accuracy: '0.369'
      count:
        original_accuracy: '0.381'
        perturbed_accuracy: '0.548'
      colour:
        original_accuracy: '0.667'
        perturbed_accuracy: '0.726'
    lora_epoch5:
      position:
        original_accuracy: '0.476'
        perturbed_accuracy: '0.298'
      count:
        original_accuracy: '0.548'
        perturbed_accuracy: '0.238'
      colour:
        original_accuracy: '0.798'
        perturbed_accuracy: '0.310'
    standard_epoch5:
      position:
        original_accuracy: '0.583'
        perturbed_accuracy: '0.214'
      count:
        original_accuracy: '0.786'
        perturbed_accuracy: '0.167'
      colour:
        original_accuracy: '0.690'
        perturbed_accuracy: '0.155'
    control_epoch5:
      position:
        original_accuracy: '0.464'
        perturbed_accuracy: '0.440'
      count:
        original_accuracy: '0.429'
        perturbed_accuracy: '0.357'
      colour:
        original_accuracy: '0.560'
        perturbed_accuracy: '0.607'
