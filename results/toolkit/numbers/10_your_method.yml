toolkit_your_method: {}
