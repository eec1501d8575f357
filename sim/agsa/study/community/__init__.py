"""Studies of communities: the network of favours, in turns or in full, and the ring."""
