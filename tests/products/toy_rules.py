"""What the verifier knows of the toy product."""

from trajanon.verification.products.rules import TableRules


class LengthRules(TableRules):
    name = "lengths"
    columns = ("size", "cells")

    def is_true(self, rows, trip):
        cells = len(trip[0].split(" "))
        return rows == [f"{'long' if cells > 4 else 'short'} {cells}"]
