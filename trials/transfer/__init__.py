"""Files into and out of a trial: uploads, imports, exports and bench sheets."""
