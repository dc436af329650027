"""What the user should know of, though it is no error."""

import logging


def notice(message: str) -> None:
    logging.getLogger("saltus").warning("%s", message)
