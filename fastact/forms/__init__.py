"""The call forms. Bias, masks, `dy` and the choice of outputs wrap any formula here, once."""
