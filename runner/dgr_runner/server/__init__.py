"""The process that imports frameworks once and forks for each job."""
