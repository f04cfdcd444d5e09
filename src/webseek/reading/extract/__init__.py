"""From the bytes of a page or a file to its title and its content as Markdown."""
