"""From gates and predictions to checks: the only place where anything passes or fails."""
