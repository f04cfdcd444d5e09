"""Ways to a page's content besides a plain GET: a site's own routes, the browser, and hosted readers."""
