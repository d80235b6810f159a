"""A small prefix-coded language of integer sequences, and the search for its programs."""
