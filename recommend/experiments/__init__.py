"""Online experiments (A/B tests): their design, their statistics, and the report on one."""
