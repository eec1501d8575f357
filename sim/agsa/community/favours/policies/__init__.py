"""The built-in policies. Each is written as a plug-in would be."""
