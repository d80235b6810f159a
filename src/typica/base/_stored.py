CLASSES = {"NeighborIndex": "neighbors:NeighborIndex"}
