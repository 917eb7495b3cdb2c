"""The group guessing game: the referee, the players and what they say to each other."""
