"""Signs in the rewards that a run will learn nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from saltus._notices import notice

TIED_GENERATIONS = 5


@dataclass
class Omens:
    """Gives each notice once."""

    tied: int = 0
    has_varied: bool = False
    has_named_column: bool = False

    def observe(self, table: NDArray[np.float64]) -> None:
        """`table` has a row of rewards for each member of the whole population."""
        failed = (~np.isfinite(table)).all(axis=0)
        if failed.any() and not failed.all() and not self.has_named_column:
            self.has_named_column = True
            notice(
                f"column {failed.argmax()} of the rewards is not finite for any member, so every "
                "member has failed and no step is taken; leave it out, or give it a number"
            )
        if self.has_varied or failed.any():
            return
        self.has_varied = bool((table != table[0]).any())
        self.tied += not self.has_varied
        if self.tied == TIED_GENERATIONS and not self.has_varied:
            notice(
                f"all members have got the same rewards for {TIED_GENERATIONS} generations, so "
                "nothing has been learnt; score all members in one batch from members.repeat, and "
                "if you do, raise sigma or reward partial success"
            )
