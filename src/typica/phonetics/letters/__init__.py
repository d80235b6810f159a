"""Letter-to-sound. A token is one letter with the phones, possibly none, that it stands for."""
