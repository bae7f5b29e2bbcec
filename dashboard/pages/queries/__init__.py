"""What the pages show, with no views: the API answers from the same functions."""
