"""Contaminate a model on purpose, here or with another tool."""
