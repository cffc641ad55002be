"""Plans, the recipes that fitting makes of them, and how recipes are read and saved."""
