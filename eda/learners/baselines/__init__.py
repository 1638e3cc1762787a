"""The established learners that the subset Walsh learner is measured against, one a file."""
