"""Pan-sharpening: the detail of a panchromatic image, given to coarser bands."""
