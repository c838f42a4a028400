"""The vision-language models, one module each."""
