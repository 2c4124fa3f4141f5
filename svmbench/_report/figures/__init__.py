"""Each function here makes one Gallery from the Results. One without charts is left out."""
