"""End models: how they are fitted, and the plain arrays that they become."""
