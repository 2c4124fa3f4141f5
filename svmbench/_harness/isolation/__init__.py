"""Running a solver in another process, where its time and memory are limited from outside."""
