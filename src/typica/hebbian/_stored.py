CLASSES = {
    "BCM": "bcm:BCM",
    "Hebb": "hebb:Hebb",
    "Oja": "oja:Oja",
    "RBFNetwork": "rbf:RBFNetwork",
    "SpikeTiming": "spikes:SpikeTiming",
}
