"""Downloads, and the files that hold questions and images."""
