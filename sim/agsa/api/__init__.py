"""The Python API, which `import agsa` exposes and the commands use."""
