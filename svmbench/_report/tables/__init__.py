"""Each function here makes one Table from the Results. A table without rows is left out."""
