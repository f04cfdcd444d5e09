"""Any version of a package, downloaded through the user's own package manager. Nothing is built, installed or run."""
