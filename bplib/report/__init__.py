"""What people read: formatted numbers, tables, figures, a notebook's page and the card."""
