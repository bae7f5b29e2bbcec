"""Settings, URLs and the running server: the one package that knows about all the others."""
