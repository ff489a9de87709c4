"""A folder for each job."""
