"""The built-in schedulers: a file each, written like any plug-in."""
