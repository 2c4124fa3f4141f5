"""A cross-validated grid: `folds` makes the fits, `scoring` grades them, `estimator` ranks them."""
