"""The dashboard: a run in the browser, live or replayed."""
