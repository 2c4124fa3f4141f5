"""The entry point of a solver's process."""

from svmbench._harness.isolation.child import serve

serve()
