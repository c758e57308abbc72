"""From the words of a task to the files and symbols that it is about."""
