"""One module for each heading of the API's reference."""
