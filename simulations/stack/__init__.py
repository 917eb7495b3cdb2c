"""A run under docker compose: writing its stack, and what runs in the containers."""
