"""Sites and repositories that are indexed whole, because `docs` or `--docs` names them."""
