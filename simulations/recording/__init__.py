"""Recording at scale: several recorders with a part of the trace each, and a `run.json` that is cheap to update."""
