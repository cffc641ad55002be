"""CAFEM: an agent learns which operators to apply, on one table or across many."""
