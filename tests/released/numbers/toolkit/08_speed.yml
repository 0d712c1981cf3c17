toolkit_speed:
  hardware: AMD EPYC, 2 cores
  speed:
    pope:
      speedup: 15.42×
      images: '3'
      rows: '54'
      same_answers: '54'
      p_yes_within: 3e-06
    pope_repope:
      speedup: 30.82×
      images: '3'
      rows: '99'
      same_answers: '99'
      p_yes_within: 3e-06
    one_question_an_image:
      speedup: 1.12×
      images: '5'
      rows: '5'
      same_answers: '5'
      p_yes_within: 1e-06
  lmms_eval_speedup: 15.1×
