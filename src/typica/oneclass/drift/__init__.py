"""Telling when a stream has left the learned distribution. Only `detector` needs scikit-learn."""
