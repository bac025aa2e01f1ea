str(read_trial("example:gbsg2"))
