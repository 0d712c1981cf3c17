scenes_perturb: {}
