"""The bridges to other libraries: Optuna, scikit-learn and ioh."""
