"""What an operator and a TF type are, and the few operators that hold recipes together."""
