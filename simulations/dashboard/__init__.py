"""The dashboard: a run in the browser, live or replayed.

It reads the run's folder, and uses the broker only to pass on a question. `server` listens, and `routes` answers the
requests that `guards` lets through. The page, in `static/`, pulls a short row for each message from `message_index`
and the state of the run from `overview`. A large run has another page, which `groups` serves.
"""
