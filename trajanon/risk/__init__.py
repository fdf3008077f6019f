"""Re-identification attacks, and what follows from them."""
