# Simulated scores: the second arm is the better one where x1 is positive.
set.seed(1)
X <- matrix(rnorm(1500), 500, 3)
scores <- cbind(0, sign(X[, 1]) + rnorm(500))
found <- search_rules(X, scores, depth = 2, shape = "tree")
found$rule
found$top
table(predict(found, X))
