"""Re-identification attacks, and the risk measures based on them."""
