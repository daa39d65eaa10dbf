"""The staff pages. They call the same services as the API, under the same roles."""
