"""What is particular to each product, as the verifier states it on its own."""
