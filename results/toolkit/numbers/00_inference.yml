toolkit_inference: {}
