"""What a release loses: the original trips against their records, on the same cells."""
