found <- search_rules(cbind(age = 41:80), cbind(a = 0, b = 41:80 - 60.5))
file <- tempfile(fileext = ".json")
save_result(found, file)
load_result(file)$rule
