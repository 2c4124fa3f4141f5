"""Each cell of the suite, and the gate on any plug-in in it: the tests of our pytest plug-in."""

from svmbench._pytest_plugin.benches import pytestmark, test_case, test_cell

__all__ = ["pytestmark", "test_case", "test_cell"]
