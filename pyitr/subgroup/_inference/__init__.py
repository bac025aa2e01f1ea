"""Whether a finding is real, and how large it is once the search is allowed for."""
