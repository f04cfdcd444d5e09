"""What webseek asks of the operating system: paths, files, the event loop, child processes and the network."""
