"""What a task has only when its human is a real person: their screen, and an agent that says what it understood."""
