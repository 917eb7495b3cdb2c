"""The nodes of a large run in groups, which the report and the dashboard show in place of every node."""
