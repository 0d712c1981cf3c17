toolkit_speed:
  hardware: AMD EPYC, 2 cores
  speed:
    pope:
      speedup: 16.36×
      images: '15'
      rows: '270'
      same_answers: '45'
      p_yes_within: 1e-06
    pope_repope:
      speedup: 29.34×
      images: '15'
      rows: '507'
      same_answers: '45'
      p_yes_within: 1e-06
    one_question_an_image:
      speedup: 1.10×
      images: '3'
      rows: '3'
      same_answers: '9'
      p_yes_within: 1e-09
    captions:
      speedup: 2.95×
      images: '15'
      rows: '15'
      same_answers: '15'
      p_yes_within: 0e+00
  lmms_eval_speedup: 14.0×
