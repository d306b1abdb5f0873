"""Wikipedia's clickstream: the dump format, its storage, and the articles' searches."""
