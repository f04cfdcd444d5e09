"""HTTP and browser requests for pages, behind the address guard."""
