"""The solvers, one entry for each method. Private: use them through `svmbench.get_solver`.

A module here or in peers/ that defines `solve(problem, settings)` is a solver, named after its
file. Modules whose names start with an underscore are not.
"""
