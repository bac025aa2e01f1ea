"""One regression at a time, with strata, weights and robust errors. `glm.py` fits batches."""
