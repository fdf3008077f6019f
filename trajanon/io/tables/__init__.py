"""Tables of people or points, such as a register or a survey, and the checks of their columns."""
