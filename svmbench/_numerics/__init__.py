"""Compiled rows, kernel tiles and the kernel cache: speed, with no SVM in it."""
