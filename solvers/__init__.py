"""The solvers, one module each. Private: use them through `svmbench.get_solver`.

A module here that defines `solve(problem, settings)` is a solver, named after its file.
Modules whose names start with an underscore are not.
"""
