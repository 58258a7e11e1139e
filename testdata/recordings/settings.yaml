# The model settings with which these recordings were made.
models:
  default: {temperature: 0.4, max_tokens: 400}
