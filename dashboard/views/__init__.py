"""One module for each group of pages. `dashboard.urls` gives them their addresses."""
