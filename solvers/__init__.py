"""The solvers, one entry for each method. Private: use them through `svmbench.get_solver`.

A module here or in peers/ that defines `solve(problem, settings)` is a solver, named after its
file. Modules whose names start with an underscore are not. Other code that needs a particular
solver finds its name here.
"""

DEFAULT_SOLVER = "auto"  # it takes every problem
VERTEX_SOLVER = "active-set"  # it leaves every α either free or exactly on a bound
TO_SAVE_MEMORY = "use smo, which holds no such matrix"
