"""Travel planning: the tables, the plan format, the tools, and the `rules` agent and human."""
