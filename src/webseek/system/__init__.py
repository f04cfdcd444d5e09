"""Operating system services: paths, files, the event loop, child processes and the network."""
