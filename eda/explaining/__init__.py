"""What a model and a run mean, in the terms of the user."""
