"""A second shop, whose variants are a model of their own and which sells in two currencies."""
