"""The report of a study of kind `overlay`."""
