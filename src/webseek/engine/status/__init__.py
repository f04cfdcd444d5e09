"""What users are told about providers, failures and changes of settings."""
