"""The exact search, over binned covariates."""
