"""Array types, and the runtimes that run models."""
