"""Figures. Each function takes a table and an `ax`, reads no file and knows no model."""
