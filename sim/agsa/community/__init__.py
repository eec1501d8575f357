"""Communities without a centre: the network of favours, and allocation on a ring."""
