"""A warm process for each checkout that answers hooks and questions. It is only a cache."""
