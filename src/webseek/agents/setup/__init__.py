"""`webseek setup`: edits agents' config files reversibly, so that removal restores them byte for byte."""
