"""The process that runs users' Python functions, and what the driver sends it."""
