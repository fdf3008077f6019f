"""The data that flows between the steps. No algorithm lives here."""
