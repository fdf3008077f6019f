"""The public functions: single steps, and the whole job."""
