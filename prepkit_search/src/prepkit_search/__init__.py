"""Pipeline search: default, random, Fix and Flex."""
