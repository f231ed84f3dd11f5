# The clients' core.
