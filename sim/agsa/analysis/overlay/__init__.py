"""Tables and claims for studies of kind `overlay`."""
