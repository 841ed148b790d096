"""Shape functions as one C++ header."""
