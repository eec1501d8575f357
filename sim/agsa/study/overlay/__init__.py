"""Studies of kind `overlay`: routing, and the discovery of resources."""
