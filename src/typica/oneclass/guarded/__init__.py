"""The model behind `AutoDetector` and the table monitor, free of scikit-learn's slow import."""
