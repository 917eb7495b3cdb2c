"""Questions about people's days: a policy reads the activities, and code does the arithmetic."""
