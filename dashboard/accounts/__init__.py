"""Projects, their members, and the secrets that give access to them."""
