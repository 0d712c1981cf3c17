# test_notebooks.py runs these and checks their numbers, so nbval need not.
collect_ignore = ["notebooks"]
