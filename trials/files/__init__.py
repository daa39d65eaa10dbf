"""Reading and writing spreadsheets. Nothing here uses Django or the database."""
