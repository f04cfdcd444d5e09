"""Fixes for the markup of documentation generators. Each module has `recognize(page)` and `fix(page)`."""
