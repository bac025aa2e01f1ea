"""From patients to scores: each patient's estimated outcome under each arm."""
