"""The libraries that we race, an adapter each, and the search for their best settings."""
