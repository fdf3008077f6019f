"""The public functions that read movement data: from a source to trips, sequences or visits."""
