"""In-place editing of JSONC, TOML and YAML. Text that an edit does not touch is preserved byte for byte."""
