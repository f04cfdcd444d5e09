"""Steps that rewrite what a page says by class, style or script as plain HTML."""
